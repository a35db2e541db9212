name: devicefix review
on:
  pull_request:
    paths: ["**.py", "**.ipynb"]
permissions: {}
concurrency:
  group: devicefix-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  review:
    name: Suggest fixes
    runs-on: ubuntu-latest
    permissions:
      contents: read # to fetch the pull request
      pull-requests: write # to post the review
    steps:
      - uses: OWNER/devicefix@0000000000000000000000000000000000000000
