#!/usr/bin/env bash
# Checks a GPU against the CPU. Without a GPU, `wgpu-software` runs on Mesa's software Vulkan
# (Debian's mesa-vulkan-drivers).
#
# usage: scripts/check-gpu.sh [wgpu|wgpu-software|cuda] [CARGO OPTIONS, by default --release]
set -euo pipefail
cd "$(dirname "$0")/.."

device=${1:-wgpu}
if [[ $device != wgpu && $device != wgpu-software && $device != cuda ]]; then
    echo "usage: scripts/check-gpu.sh [wgpu|wgpu-software|cuda] [CARGO OPTIONS]" >&2
    exit 2
fi
options=("${@:2}")
(($# > 1)) || options=(--release)
options+=(--features "${device%-software}")
export SNAKE_TEST_DEVICE=$device

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Building the program beside an example gives it the tests' features, so burn is built only once.
program=$(cargo build "${options[@]}" --workspace --bin snake-arena --example step \
    --message-format json-render-diagnostics | sed -n 's/.*"executable":"\([^"]*snake-arena[^"/]*\)".*/\1/p')

echo "== duel-gpu, scaled down, and its model on the CPU"
cat >"$scratch/small.toml" <<'TOML'
base = "duel-gpu"
steps = 96
games_at_once = 8
log_every = 32
rules = { target = 2, idle_limit = 10 }
network = { channels = [8], blocks = 1, hidden = [32] }
dqn = { replay = 256, warmup = 64, batch = 8, update_every = 8 }
eval = { games = 2, final_games = 2 }
TOML
"$program" train "$scratch/small.toml" --device "$device" --out "$scratch/run"
"$program" eval "$scratch/run" --vs random --games 2 --device cpu

echo "== duel-dqn, which keeps its device when it resumes"
"$program" train duel-dqn --device "$device" --out "$scratch/dqn" --steps 24k --set shards=1 \
    --set rules.idle_limit=10 --set eval.every=100% --set eval.games=2 --set eval.final_games=2
"$program" train --resume "$scratch/dqn" --steps 32k 2>&1 | tee "$scratch/resumed"
grep -q "the device .$device. is" "$scratch/resumed"

echo "== gradients agree with the CPU's, a short run learns, and runs move between devices"
cargo test "${options[@]}" --workspace --test train gpu:: -- --nocapture --test-threads 1

echo "$device passed"
