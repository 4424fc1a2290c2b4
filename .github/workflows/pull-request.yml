name: The ci tier on a Mac

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-tier-${{ github.ref }}
  cancel-in-progress: true

jobs:
  mps:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
        with:
          version: 2.14.1 # the newest that the lists cover, so that no release turns a pull request red
      - uses: ./
        with:
          tier: ci
          arguments: -n 2 --budget 40m
