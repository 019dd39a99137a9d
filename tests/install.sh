#!/usr/bin/env bash
# Installs the committed code outside the checkout: the command from a git URL and from the packaged crates, and the
# Python package from a wheel and from a git URL. Each runs the main job. It builds burn anew, so it is not part of .ci/run.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}
cd "$scratch"

cargo install --locked --root from_git --git "file://$root" gainsmith

# The libraries come from their .crate files alone, as they would from a registry.
git clone --quiet "$root" clone
(cd clone && cargo package --no-verify --workspace --exclude gainsmith-fuzz --exclude gainsmith-python --target-dir ../packaged)
python3 -m venv from_wheel
from_wheel/bin/pip wheel --no-deps --wheel-dir wheel ./clone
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

from_wheel/bin/pip install wheel/*-abi3-*.whl
python3 -m venv pip_from_git
pip_from_git/bin/pip install "git+file://$root"

for origin in from_git from_crates from_wheel pip_from_git; do
  (cd $origin && bin/gainsmith run "$@")
done
