name: devicefix for the organisation
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions: {}
concurrency: devicefix-organisation
jobs:
  fix:
    name: Offer fixes
    runs-on: ubuntu-latest
    environment: devicefix # holds the App's id and key
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: OWNER/devicefix@0000000000000000000000000000000000000000
        with:
          org: ${{ github.repository_owner }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          max-new: 3
          app-id: ${{ vars.DEVICEFIX_APP_ID }}
          app-key: ${{ secrets.DEVICEFIX_APP_KEY }}
