#!/usr/bin/env bash
# Usage: install.sh URL DIR
# Puts the command of a release into DIR. URL is that of the folder which holds the release's files.
set -euo pipefail
archive=gainsmith-$(uname -m)-linux.tar.gz
mkdir -p "$2"
cd "$2"
curl --fail --silent --show-error --location --remote-name-all "$1/$archive" "$1/SHA256SUMS"
sha256sum --check --ignore-missing SHA256SUMS
tar -xzf "$archive" gainsmith
