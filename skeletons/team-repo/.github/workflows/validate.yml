name: Validate

on:
  push:
    branches-ignore: ['workspace/**', 'botminter/**']
    paths-ignore: ['.github-sim/**'] # a busy board would use up your minutes
  pull_request:
  schedule:
    - cron: '43 */6 * * *'
  workflow_dispatch:

permissions: {}

jobs:
  validate:
    runs-on: ${{ vars.BOTMINTER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.botminter
        with:
          command: validate
          # A dead member is no reason to refuse a change.
          liveness: ${{ github.event_name != 'push' && github.event_name != 'pull_request' }}
