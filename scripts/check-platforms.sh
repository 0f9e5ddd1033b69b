#!/usr/bin/env bash
# Checks Windows, macOS and ARM from a Debian machine, and installs what that needs.
#
# usage: scripts/check-platforms.sh [clippy] [cuda] [wine] [arm] [workflows]
#   clippy     lints the workspace for Windows (MSVC) and macOS (Apple silicon)
#   cuda       type-checks that feature, which needs no GPU
#   wine       builds the program for Windows (MinGW), and runs scripts/use-program.sh under Wine
#   arm        runs the tests of snake-env and snake-model for aarch64 under qemu
#   workflows  lints the GitHub workflows; needs micromamba, or actionlint on the PATH
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh
export CARGO_TARGET_DIR=$cache/platforms

# These builds are only tried, so most of the time that optimising takes is saved.
from_source() {
    need_rust src
    RUSTC_BOOTSTRAP=1 cargo "$1" -Zbuild-std --locked --config 'profile.dev.package."*".opt-level=0' "${@:2}"
}

check_clippy() {
    local target library libraries skipped
    # Nothing is linked, so the C code of mimalloc and of AWS-LC, which does TLS, need not be built.
    libraries=$(cargo metadata --locked --format-version 1 | grep -oE '"links":"(mimalloc|aws_lc[^"]*)"' | cut -d'"' -f4)
    for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
        need_rust $target
        # In place of their build scripts, these choose AWS-LC's bindings.
        skipped=()
        for library in $libraries; do
            skipped+=(--config "target.$target.$library.rustc-cfg=['universal','aws_lc_has_native_private_seed']")
        done
        cargo clippy --release --workspace --all-targets --locked --target $target "${skipped[@]}" -- -D warnings
    done
}

check_cuda() {
    # Under this name, burn's build scripts do not fetch LLVM.
    DOCS_RS=1 cargo check --release --features cuda --locked --target-dir "$cache/target"
}

check_wine() {
    need_packages gcc-mingw-w64-x86-64-posix wine wine64
    local target=x86_64-pc-windows-gnu built
    from_source build --target $target
    built=$CARGO_TARGET_DIR/$target/debug

    # Rust draws random numbers from a function that Wine 8 lacks.
    x86_64-w64-mingw32-gcc -shared -o "$built/bcryptprimitives.dll" -xc - -ladvapi32 <<'C'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size) { return SystemFunction036(to, size); }
C
    x86_64-w64-mingw32-gcc -o "$built/hang.exe" -xc - <<'C'
#include <stdio.h>
int main(void) { puts("ready"); fflush(stdout); for (;;); }
C
    export WINEPREFIX=$cache/wine WINEDEBUG=-all LC_ALL=C.UTF-8
    wineboot --init 2>/dev/null
    scripts/use-program.sh "Z:${built//\//\\}\\hang.exe" wine "$built/snake-arena.exe"
}

check_arm() {
    need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
    # gemm's half-precision assembly compiles only once it is inlined.
    from_source test --target aarch64-unknown-linux-gnu -p snake-env -p snake-model --tests \
        --config profile.dev.package.gemm-f16.opt-level=3
}

check_workflows() {
    PATH=$PATH:$cache/actionlint/bin
    command -v actionlint >/dev/null || micromamba create -qy -p "$cache/actionlint" -c conda-forge actionlint >/dev/null
    actionlint
}

(($#)) || set -- clippy cuda wine arm workflows
for check; do
    declare -F "check_$check" >/dev/null || { sed -n '4,9s/^# //p' scripts/check-platforms.sh >&2 && exit 2; }
done
for check; do
    echo "== $check"
    ("check_$check")
done
echo "passed: $*"
