# Written by `disablebot doctor --self-test`, which removes it again.
name: disablebot self-test
on:
  push:
    branches: [DEFAULT_BRANCH]
  pull_request:
    branches: [DEFAULT_BRANCH, BASE_BRANCH]
    types: [opened, ready_for_review]
permissions:
  contents: read
jobs:
  green:
    if: github.event_name == 'push'
    runs-on: RUNNER_LABEL
    timeout-minutes: 5
    steps:
      - run: exit 0
  red:
    if: github.event_name == 'push'
    runs-on: RUNNER_LABEL
    timeout-minutes: 5
    steps:
      - run: exit 1
  # Makes a check run with the job's own token, as test reporters do.
  reporter:
    if: github.event_name == 'push'
    runs-on: RUNNER_LABEL
    timeout-minutes: 5
    permissions:
      checks: write
    steps:
      - env:
          TOKEN: ${{ github.token }}
        run: |
          python3 - <<'END'
          import json, os, urllib.request
          env = os.environ
          url = env["GITHUB_API_URL"] + "/repos/" + env["GITHUB_REPOSITORY"] + "/check-runs"
          body = {"name": "report", "head_sha": env["GITHUB_SHA"], "conclusion": "success"}
          headers = {"Authorization": "Bearer " + env["TOKEN"], "Content-Type": "application/json"}
          urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
          END
  gated:
    if: github.event_name == 'pull_request' && !github.event.pull_request.draft
    runs-on: RUNNER_LABEL
    timeout-minutes: 5
    steps:
      - run: exit 0
  test:
    runs-on: RUNNER_LABEL
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
      - run: python3 -m unittest -v test_scratch
  # Keeps the run going after `test` has ended.
  slow:
    needs: test
    if: ${{ !cancelled() && github.event_name == 'push' && github.run_attempt == 1 }}
    runs-on: RUNNER_LABEL
    timeout-minutes: 5
    steps:
      - run: sleep 60
