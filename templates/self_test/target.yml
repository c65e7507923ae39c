# Written by `disablebot doctor --self-test`, which removes it again. It runs none of a pull request's code.
name: disablebot self-test on pull_request_target
on:
  pull_request_target:
    branches: [DEFAULT_BRANCH]
    types: [opened]
permissions: {}
jobs:
  target:
    runs-on: RUNNER_LABEL
    timeout-minutes: 5
    steps:
      - run: exit 0
