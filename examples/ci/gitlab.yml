# Add to .gitlab-ci.yml, with install.sh, check.sh and gate.toml in surrogate/. Set the CI variable GAINSMITH_RELEASE to the
# URL of a release's files. The image needs git, curl and a C++ compiler.
surrogate:
  image: gcc:14
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  script:
    - surrogate/install.sh "$GAINSMITH_RELEASE" .tools
    - export PATH="$PWD/.tools:$PATH"
    - surrogate/check.sh "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}"
  artifacts:
    when: always
    paths: [gate.md]
    reports:
      junit: gate.xml
