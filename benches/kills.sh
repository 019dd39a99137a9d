#!/usr/bin/env bash
# Usage: benches/kills.sh [ARGUMENTS OF run...]
# Kills `gainsmith run` at 20 random moments. After each kill every output that exists must equal
# that of an unbroken run, and so must all four once the run has resumed.
set -euo pipefail
gainsmith=${GAINSMITH:-$(dirname "$0")/../target/release/gainsmith}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ $# -gt 0 ] || set -- --tracks 3000 --float-steps 2500 --qat-steps 2500 --max-first-sigma-ratio 1.1
outputs=(model.safetensors kalman_gain.cuh metrics.json report.html)

start=$(date +%s%3N)
"$gainsmith" run "$@" --out "$scratch/whole" >/dev/null 2>&1
duration=$(($(date +%s%3N) - start)) kills=0 resumed=0 RANDOM=1
while ((kills < 20)); do
  rm -rf "$scratch/broken"
  "$gainsmith" run "$@" --out "$scratch/broken" >/dev/null 2>&1 &
  sleep "$((RANDOM * duration / 32768))e-3"
  kill -KILL $! 2>/dev/null || true
  if wait $! 2>/dev/null; then continue; fi
  kills=$((kills + 1))
  for file in "${outputs[@]}"; do
    [ ! -e "$scratch/broken/$file" ] || cmp "$scratch/whole/$file" "$scratch/broken/$file"
  done
  "$gainsmith" run "$@" --out "$scratch/broken" >"$scratch/log" 2>&1
  if grep -q resuming "$scratch/log"; then resumed=$((resumed + 1)); fi
  diff -r "$scratch/whole" "$scratch/broken"
done
echo "$kills kills, $resumed of them past a checkpoint: each ended with the same files, and no others"
