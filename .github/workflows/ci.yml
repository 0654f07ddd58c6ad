name: CI

on:
  push:
    branches: [main]
  pull_request:
  # An advisory can appear without any change here.
  schedule:
    - cron: "17 4 * * 1"
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: Lint and test
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/rust
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  audit:
    name: Audit dependencies
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: audit
          create-args: cargo-audit=0.22.1
      - run: micromamba run --name audit cargo-audit audit
