name: devicefix tests
on:
  pull_request:
permissions: {}
concurrency:
  group: devicefix-tests-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  place:
    name: Test on simulated GPUs
    runs-on: ubuntu-latest
    permissions:
      contents: read # to check out the pull request
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - run: python3 -m venv .venv && .venv/bin/pip install --editable . pytest
      - uses: OWNER/devicefix@0000000000000000000000000000000000000000
        with:
          place: tests
          python: ${{ github.workspace }}/.venv/bin/python
