#!/usr/bin/env bash
# Usage: check.sh [COMMIT]
# Fails unless the header is fresh, computes its model, and the model passes the gate. The model at
# COMMIT is the baseline. Only a first push, which has no COMMIT or one of zeros, and the commit
# that adds the model go without one. Writes gate.xml and gate.md.
set -euo pipefail
model=surrogate/model.safetensors
header=include/kalman_gain.cuh name=kalman_gain
data=surrogate/states.csv.gz
thresholds=surrogate/gate.toml

baseline=()
if [[ ${1:-} =~ ^0*$ ]]; then
  echo "no baseline: there is no earlier commit" >&2
elif ! git cat-file -e "$1^{commit}" 2>/dev/null; then
  echo "error: the baseline's commit $1 is not in this clone: fetch the whole history" >&2
  exit 2
elif git cat-file -e "$1:./$model" 2>/dev/null; then
  git cat-file --filters "$1:./$model" >baseline.safetensors
  baseline=(--baseline baseline.safetensors)
elif git diff --name-only --no-renames --diff-filter=D "$1" -- '*.safetensors' | grep .; then
  echo "error: $1 has no $model, but it has the model above: gate against that by hand" >&2
  exit 2
else
  echo "no baseline: $1 has no $model" >&2
fi

gainsmith gate $model --data $data --config $thresholds "${baseline[@]}" --junit gate.xml --markdown gate.md
gainsmith export $model --name $name --out $header --check
gainsmith verify $model --data $data --header $header
