name: devicefix with proof
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions: {}
concurrency: devicefix
jobs:
  test:
    name: Run the tests on simulated GPUs
    runs-on: ubuntu-latest
    permissions:
      contents: read # This job runs the repository's code, so it may write nothing.
    steps:
      # Replace the zeros by the commits that you want to run.
      - uses: actions/checkout@0000000000000000000000000000000000000000
        with:
          persist-credentials: false
      - run: |
          pip install . pytest "devicefix[sim] @ git+https://github.com/OWNER/devicefix@COMMIT"
          devicefix run --place --trace trace.json -m pytest || test -s trace.json
      - uses: actions/upload-artifact@0000000000000000000000000000000000000000
        with:
          name: trace
          path: trace.json
  fix:
    name: Offer fixes
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the bot's branch
      pull-requests: write # to open, update and close its pull request
    steps:
      - uses: actions/download-artifact@0000000000000000000000000000000000000000
        with:
          name: trace
      - uses: OWNER/devicefix@0000000000000000000000000000000000000000
        with:
          trace: trace.json
