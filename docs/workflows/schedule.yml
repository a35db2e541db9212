name: devicefix
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions: {}
concurrency: devicefix
jobs:
  fix:
    name: Offer fixes
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the bot's branch
      pull-requests: write # to open, update and close its pull request
    steps:
      - uses: OWNER/devicefix@0000000000000000000000000000000000000000
