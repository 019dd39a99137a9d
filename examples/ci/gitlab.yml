# Add to .gitlab-ci.yml, with check.sh and gate.toml in surrogate/. Set the CI variables
# GAINSMITH_GIT and GAINSMITH_REV to the URL and the commit of gainsmith.
surrogate:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  cache:
    key: gainsmith-$GAINSMITH_REV
    paths: [.tools]
  script:
    - cargo install --locked --root .tools --git "$GAINSMITH_GIT" --rev "$GAINSMITH_REV" gainsmith
    - export PATH="$PWD/.tools/bin:$PATH"
    - surrogate/check.sh "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}"
  artifacts:
    when: always
    paths: [gate.md]
    reports:
      junit: gate.xml
