# Builds the wheels and the source distribution, tries each, and keeps them as artifacts. It publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      # Each wheel is built on its own platform, so that it can be run there.
      matrix:
        include:
          - { name: linux-x86-64, runner: ubuntu-24.04, target: x86_64 }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm, target: aarch64 }
          - { name: macos-x86-64, runner: macos-15-intel, target: x86_64 }
          - { name: macos-aarch64, runner: macos-15, target: aarch64 }
          - { name: windows-x86-64, runner: windows-latest, target: x64 }
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: "2_28"
          args: --release --locked --out dist
      - run: python -m pip install dist/*.whl pandas
      - run: scripts/smoke-test --python
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.name }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      # The wheels are tried on the oldest Python, so this takes the newest.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - run: rustup default stable && rustup update stable
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - run: python -m pip install dist/*.tar.gz pandas
      - run: scripts/smoke-test --python
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist
