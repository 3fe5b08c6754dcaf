# Installs and tests as the README says, on each system.
# This workflow has been checked with actionlint, but it has not been run.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    # llama.cpp may have to be compiled.
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        # These are the oldest and the newest that the installer chooses.
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install
        run: python install.py --dev --verbose
      - name: Test
        run: .venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/python -m pytest
