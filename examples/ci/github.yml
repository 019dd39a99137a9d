# Copy to .github/workflows/surrogate.yml, with check.sh and gate.toml in surrogate/. Set the
# repository variables GAINSMITH_GIT and GAINSMITH_REV to the URL and the commit of gainsmith.
name: surrogate
on: [pull_request, push]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      GAINSMITH_GIT: ${{ vars.GAINSMITH_GIT }}
      GAINSMITH_REV: ${{ vars.GAINSMITH_REV }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/gainsmith
          key: gainsmith-${{ runner.os }}-${{ vars.GAINSMITH_REV }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$GAINSMITH_GIT" --rev "$GAINSMITH_REV" gainsmith
      - run: surrogate/check.sh "$BASE"
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
      - if: always() && hashFiles('gate.md') != ''
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
