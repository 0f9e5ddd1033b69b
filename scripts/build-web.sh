#!/usr/bin/env bash
# Builds the page on which a visitor plays the bots, as static files in DIR. See docs/watching.md.
set -euo pipefail

if [ $# != 1 ] || [[ $1 == -* || -z $1 ]]; then
    echo "usage: scripts/build-web.sh DIR" >&2
    exit 2
fi
site=$1
root=$(cd "$(dirname "$0")/.." && pwd)
cache="${XDG_CACHE_HOME:-$HOME/.cache}/snake-arena-ci"
target=wasm32-unknown-unknown

if [ -n "$(ls -A "$site" 2>/dev/null)" ] && [ ! -e "$site/snake_web.wasm" ]; then
    echo "$site holds other files; name a new or empty folder, or an earlier build of the page" >&2
    exit 2
fi

has_target() { [ -d "$(rustc --print target-libdir --target $target 2>/dev/null)" ]; }
has_target || PATH="$cache/rust-wasm/bin:$PATH"
if ! has_target; then
    if ! command -v micromamba >/dev/null; then
        echo "Rust's $target target is missing; run \`rustup target add $target\`, or install micromamba" >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$cache/rust-wasm" --channel conda-forge rust=1.96 rust-std-$target=1.96
    hash -r
fi

# web/src/host.rs is getrandom's backend.
RUSTFLAGS='-C target-feature=+simd128 --cfg getrandom_backend="custom"' \
    cargo build --manifest-path "$root/web/Cargo.toml" --locked --profile web --target $target --target-dir "$cache/web"

mkdir -p "$site/models"
cp "$cache/web/$target/web/snake_web.wasm" "$root"/web/page/* "$root/src/view/page/board.js" "$site"
cp "$root"/models/*.safetensors "$site/models"
echo "built $site; to try it, run: python3 -m http.server --bind 127.0.0.1 --directory $site"
