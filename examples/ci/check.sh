#!/usr/bin/env bash
# Usage: check.sh [COMMIT]
# Fails unless the header is fresh, computes its model, and the model passes the gate. If the
# model exists at COMMIT, that one is the baseline. Writes gate.xml and gate.md.
set -euo pipefail
model=surrogate/model.safetensors
header=include/kalman_gain.cuh name=kalman_gain
data=surrogate/states.csv.gz
thresholds=surrogate/gate.toml

baseline=()
if git cat-file -e "${1:-none}:$model" 2>/dev/null; then
  git cat-file --filters "$1:$model" >baseline.safetensors
  baseline=(--baseline baseline.safetensors)
fi

gainsmith gate $model --data $data --config $thresholds "${baseline[@]}" --junit gate.xml --markdown gate.md
gainsmith export $model --name $name --out $header --check
gainsmith verify $model --data $data --header $header
