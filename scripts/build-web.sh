#!/usr/bin/env bash
# Builds the page on which a visitor plays the bots, as static files in DIR. See docs/watching.md.
set -euo pipefail

if [ $# != 1 ] || [[ $1 == -* || -z $1 ]]; then
    echo "usage: scripts/build-web.sh DIR" >&2
    exit 2
fi
site=$1
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/tools.sh"
target=wasm32-unknown-unknown

if [ -n "$(ls -A "$site" 2>/dev/null)" ] && [ ! -e "$site/snake_web.wasm" ]; then
    echo "$site holds other files; name a new or empty folder, or an earlier build of the page" >&2
    exit 2
fi

need_rust $target

# web/src/host.rs is getrandom's backend.
RUSTFLAGS='-C target-feature=+simd128 --cfg getrandom_backend="custom"' \
    cargo build --manifest-path "$root/web/Cargo.toml" --locked --profile web --target $target --target-dir "$cache/web"

mkdir -p "$site/models"
cp "$cache/web/$target/web/snake_web.wasm" "$root"/web/page/* "$root/src/view/page/board.js" "$site"
cp "$root"/models/*.safetensors "$site/models"
echo "built $site; to try it, run: python3 -m http.server --bind 127.0.0.1 --directory $site"
