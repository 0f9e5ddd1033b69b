# A tag such as v1.2.0 makes a draft release with the program, the wheels and the source package.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, name: linux-x86_64 }
          - { os: windows-latest, name: windows-x86_64, flags: -C target-feature=+crt-static }
          - { os: macos-latest, name: macos-arm64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - name: Refuse a tag that is not the version
        if: github.ref_type == 'tag'
        run: |
          version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml)
          [ "$GITHUB_REF_NAME" = "v$version" ] || { echo "the tag is $GITHUB_REF_NAME, but Cargo.toml has $version" >&2; exit 1; }
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          rust-toolchain: "1.95"
          manylinux: "2_28"
      - name: Build the program for Linux, against a C library as old as the wheel's
        if: runner.os == 'Linux'
        run: |
          rustup toolchain install 1.95 --profile minimal
          pip install cargo-zigbuild ziglang
          cargo +1.95 zigbuild --release --locked --target x86_64-unknown-linux-gnu.2.28 --target-dir installed/target
          install -D installed/target/x86_64-unknown-linux-gnu/release/snake-arena installed/bin/snake-arena
          needed=$(objdump -T installed/bin/snake-arena | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
          printf '%s\n' "$needed" GLIBC_2.28 | sort -VC || { echo "the program needs $needed" >&2; exit 1; }
      - name: Build the program
        if: runner.os != 'Linux'
        env:
          RUSTFLAGS: ${{ matrix.flags }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --path . --root installed --target-dir installed/target
      - name: Try the program and the wheel
        run: |
          scripts/use-program.sh "python -c 'import time; print(\"ready\", flush=True); time.sleep(60)'" "$PWD/installed/bin/snake-arena"
          pip install dist/*.whl
          python -m snake_arena eval grandmaster --games 10
      - name: Pack the program
        run: |
          cp LICENSE installed/bin
          if [ "$RUNNER_OS" = Windows ]; then kind=zip; else kind=gztar; fi
          python -c "import shutil; shutil.make_archive('dist/snake-arena-${{ matrix.name }}', '$kind', 'installed/bin')"
      - if: runner.os == 'Linux'
        run: pipx run maturin sdist --out dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
