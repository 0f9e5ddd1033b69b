#!/usr/bin/env bash
# Measures snake-arena, Jumanji and Stable-Baselines3 in one run, and prints Markdown tables.
# Run it on a quiet Linux machine. See docs/performance.md. Its options choose the rows and their
# times; `--help` lists them.
#
#   PEERS_VENV     the virtual environment, made if it is missing [default: peers/ in cargo's target folder]
#   SNAKE_ARENA    the program to measure [default: a fresh release build]
#   PEERS_PACKAGE  a folder that holds a built snake_arena package [default: a fresh install]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
venv=${PEERS_VENV:-$CARGO_TARGET_DIR/peers}

[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
has_peers='from importlib.metadata import version
version("jumanji"), version("dm-tree"), version("sb3-contrib")'
# Jumanji imports dm-tree without asking for it.
"$venv/bin/python" -c "$has_peers" 2>/dev/null ||
    "$venv/bin/python" -m pip install 'jumanji==1.1.*' dm-tree 'sb3-contrib==2.9.*' >&2
[ -n "${PEERS_PACKAGE:-}" ] || "$venv/bin/python" -m pip install --quiet "$root" >&2

if [ -z "${SNAKE_ARENA:-}" ]; then
    cargo build --release --manifest-path "$root/Cargo.toml"
    SNAKE_ARENA=$CARGO_TARGET_DIR/release/snake-arena
fi
export PYTHONPATH=${PEERS_PACKAGE:-}
exec "$venv/bin/python" "$root/scripts/peers.py" "$SNAKE_ARENA" "$@"
