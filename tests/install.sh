#!/usr/bin/env bash
# Installs the committed code outside the checkout, from a git URL and from the packaged crates,
# and runs the main job with each binary. It builds burn anew, so it is not part of .ci/run.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}
cd "$scratch"

cargo install --locked --root from_git --git "file://$root" gainsmith

# The libraries come from their .crate files alone, as they would from a registry.
git clone --quiet "$root" clone
(cd clone && cargo package --no-verify --workspace --exclude gainsmith-fuzz --target-dir ../packaged)
rm -rf clone
patches=()
for crate in packaged/package/*.crate; do
  tar -xf "$crate"
  folder=$(basename "$crate" .crate)
  case $folder in
    gainsmith-[a-z]*) patches+=(--config "patch.crates-io.${folder%-*}.path='$scratch/$folder'") ;;
    *) binary=$folder ;;
  esac
done
cargo install --root from_crates --path "$binary" "${patches[@]}"

for origin in from_git from_crates; do
  (cd $origin && bin/gainsmith run "$@")
done
