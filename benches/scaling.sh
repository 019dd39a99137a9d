#!/usr/bin/env bash
# Usage: benches/scaling.sh [TRACKS]
# The time and the peak memory of five commands on so many tracks, and on ten times as many.
# It needs GNU time, and 12 kB of disk for each of the latter.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
gainsmith=${GAINSMITH:-$root/target/release/gainsmith}
model=$root/models/kalman_gain/model.safetensors tracks=${1:-30000}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

measure() {
  for count in "$tracks" "$((10 * tracks))"; do
    command time --append --output "$1.txt" --format '%e %U %S %M' "$gainsmith" --quiet "${@/COUNT/$count}" >/dev/null
  done
  awk -v name="$1" '{ wall[NR] = $1; cpu[NR] = $2 + $3; mb[NR] = $4 / 1024 } END {
    printf "%-9s %6.1f → %6.1f s (%4.1f×)   CPU %6.1f → %6.1f s (%4.1f×)   %5d → %5d MB\n", name,
      wall[1], wall[2], wall[2] / wall[1], cpu[1], cpu[2], cpu[2] / cpu[1], mb[1], mb[2] }' "$1.txt"
}

measure generate --tracks COUNT --seed 7 --out COUNT.safetensors
measure train --data COUNT.safetensors --out model
measure predict "$model" --data COUNT.safetensors
measure gate "$model" --data COUNT.safetensors
measure fit --data COUNT.safetensors
