# Copy to .github/workflows/surrogate.yml, with install.sh, check.sh and gate.toml in surrogate/. Set the repository variable
# GAINSMITH_RELEASE to the URL of a release's files, which on GitHub ends in /releases/download/TAG.
name: surrogate
on: [pull_request, push]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: |
          surrogate/install.sh "$RELEASE" "$RUNNER_TEMP/gainsmith"
          echo "$RUNNER_TEMP/gainsmith" >> "$GITHUB_PATH"
        env:
          RELEASE: ${{ vars.GAINSMITH_RELEASE }}
      - run: surrogate/check.sh "$BASE"
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
      - if: always() && hashFiles('gate.md') != ''
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
