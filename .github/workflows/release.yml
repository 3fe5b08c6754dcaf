# Makes a draft release for a tag. This workflow has not been run; `python -m release` has, on Linux
# x86-64.
name: Release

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
  platform:
    strategy:
      fail-fast: false
      matrix:
        include:
          # These images have an old glibc, so their wheels run on most Linux systems.
          - { name: linux-x64, os: ubuntu-24.04, image: quay.io/pypa/manylinux_2_28_x86_64 }
          - { name: linux-arm64, os: ubuntu-24.04-arm, image: quay.io/pypa/manylinux_2_28_aarch64 }
          - { name: darwin-arm64, os: macos-15 }
          - { name: darwin-x64, os: macos-15-intel }
          - { name: win32-x64, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.image }}
    env:
      MACOSX_DEPLOYMENT_TARGET: "13.3"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - if: ${{ matrix.image }}
        run: echo /opt/python/cp312-cp312/bin >> "$GITHUB_PATH"
      - if: ${{ !matrix.image }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m release --verbose
      # Every job makes the server's own wheel, and two uploads of one name could corrupt it.
      - if: ${{ matrix.name != 'linux-x64' }}
        run: rm dist/fim_lsp-*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: |
            dist/*.whl
            dist/*.vsix

  vulkan:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: vulkan
          # glslang 16.6 writes shaders that spirv-tools 2026.2 cannot optimise.
          create-args: >-
            python=3.12 pip glslang=16.3 shaderc=2026.2 spirv-headers libvulkan-headers libvulkan-loader
      - shell: bash -el {0}
        run: |
          export VULKAN_SDK="$CONDA_PREFIX"
          [ "$RUNNER_OS" != Windows ] || VULKAN_SDK="$CONDA_PREFIX/Library"
          python -m release --backend vulkan --verbose
      - uses: actions/upload-artifact@v4
        with:
          name: vulkan-${{ matrix.os }}
          path: dist/*.whl

  publish:
    if: ${{ github.ref_type == 'tag' }}
    needs: [platform, vulkan]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.whl *.vsix > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." ./*
