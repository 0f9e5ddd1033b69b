#!/usr/bin/env bash
# Measures snake-arena and its peers in one run, and prints Markdown tables.
# Run it on a quiet Linux machine. See docs/performance.md. Its options choose the rows and their
# times; `--help` lists them. EnvPool and hisss need Python 3.12, as `python3.12` or through micromamba.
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
pip() { "$venv/bin/python" -m pip install --quiet --no-compile "$@" >&2; }

# PufferLib needs older NumPy and Gymnasium, so it lies in a folder that only its own row reads.
# NO_OCEAN leaves out its games, whose build downloads raylib.
if [ ! -d "$venv/pufferlib/pufferlib" ]; then
    pip --target "$venv/pufferlib" 'numpy<2' gym gymnasium==0.29.1 psutil rich rich-argparse setuptools
    # With NO_OCEAN, its setup.py reads a name that it has not set.
    echo 'import builtins; builtins.c_extension_paths = []' >"$venv/pufferlib/sitecustomize.py"
    NO_OCEAN=1 PYTHONPATH=$venv/pufferlib \
        pip --target "$venv/pufferlib" --no-build-isolation --no-deps pufferlib==3.0.0
fi
if [ ! -x "$venv/envpool/bin/python" ]; then
    python3.12 -m venv "$venv/envpool" 2>/dev/null ||
        micromamba create -qy -p "$venv/envpool" -c conda-forge python=3.12 pip >&2
fi
"$venv/envpool/bin/python" -m pip install --quiet --no-compile envpool==1.2.7 hisss >&2
[ -n "${PEERS_PACKAGE:-}" ] || pip "$root"

if [ -z "${SNAKE_ARENA:-}" ]; then
    cargo build --release --manifest-path "$root/Cargo.toml"
    SNAKE_ARENA=$CARGO_TARGET_DIR/release/snake-arena
fi
export PYTHONPATH=${PEERS_PACKAGE:-}
exec "$venv/bin/python" "$root/scripts/peers.py" "$SNAKE_ARENA" "$@"
