name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm # Debian's Chromium, and the Python that Blender's module is built for
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  workflow:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: docker://rhysd/actionlint:1.7.12

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, macos-15, ubuntu-24.04]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    env:
      CI: "false" # so that tests of Blender, Chromium and the window are skipped where those are missing
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y libgl1 libegl1 libgl1-mesa-dri xvfb xdotool
      - run: python -m pip install --constraint requirements.lock --editable ".[test]"
      - run: mocapstudio compare data/bvh/cartwheel.bvh --every 8 --unit cm
      - run: mocapstudio reduce data/bvh --tolerance 1cm --unit cm -o reduced
      - run: python -m pytest -n auto --dist worksteal
