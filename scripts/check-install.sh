#!/usr/bin/env bash
# Installs the last commit in each supported way, and uses the result from an empty folder.
# All builds share CARGO_TARGET_DIR (by default target/), so burn is compiled at most once.
#
# usage: scripts/check-install.sh [path] [git] [crates] [wheel] [sdist] [pip-git] [env-alone]
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)

all=(path git crates wheel sdist pip-git env-alone)
(($#)) || set -- "${all[@]}"
for check; do
    if [[ " ${all[*]} " != *" $check "* ]]; then
        echo "there is no check \`$check\`; choose from: ${all[*]}" >&2
        exit 2
    fi
done

mkdir -p "${CARGO_TARGET_DIR:=$repository/target}"
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)
export CARGO_TARGET_DIR
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
checkout=$scratch/checkout

fail() {
    echo "$*" >&2
    exit 1
}

# Each check runs in a folder of its own, and installs into ./installed.
use_program() {
    local program=$PWD/installed/bin/snake-arena
    # The program must not lean on the sources that it was built from.
    rm -rf "$checkout" unpacked
    mkdir empty
    cd empty
    "$program" train duel-dqn --steps 50k --set eval.games=2 --set eval.final_games=2 --out run
    "$program" eval run --vs random --games 2
    "$program" eval grandmaster --game duel --games 2
    "$program" eval grandmaster --game solo --games 2
}

use_package() {
    use_program
    ../installed/bin/python -c '
import gymnasium, snake_arena
env = gymnasium.make("snake_arena/Duel-v0", observation="board")
env.reset(seed=0)
env.step(snake_arena.Agent("heuristic").choose(env.unwrapped.position))'
}

check_path() {
    (root=$PWD/installed && cd "$checkout" && cargo install --locked --path . --root "$root")
    use_program
}

check_git() {
    cargo install --locked --git "file://$checkout" snake-arena --root installed
    use_program
}

check_crates() {
    rm -f "$CARGO_TARGET_DIR"/package/snake-*.crate
    (cd "$checkout" && cargo package --locked --workspace --no-verify --exclude snake-web --exclude snake-python)
    mkdir -p unpacked/.cargo
    # The unpacked libraries stand in for the registry's.
    echo "[patch.crates-io]" >unpacked/.cargo/config.toml
    for crate in snake-{env,agents,eval,model,train,course,arena}; do
        mkdir "unpacked/$crate"
        # Fresh times, or cargo would take an earlier build in the target folder for this one.
        tar -xmzf "$CARGO_TARGET_DIR/package/$crate"-*.crate -C "unpacked/$crate" --strip-components 1
        [[ $crate == snake-arena ]] || echo "$crate.path = '$crate'" >>unpacked/.cargo/config.toml
    done
    (
        root=$PWD/installed
        cd unpacked/snake-arena
        cargo update snake-{env,agents,eval,model,train,course}
        cargo install --locked --path . --root "$root"
    )
    use_program
}

# maturin refuses a wheel that breaks the manylinux rules, and tags it with the oldest that it keeps.
check_wheel() {
    python3 -m venv installed
    installed/bin/pip install maturin
    (out=$PWD && cd "$checkout" && "$out/installed/bin/maturin" build --release --out "$out/wheels")
    installed/bin/pip install --no-compile wheels/*abi3-manylinux*.whl
    use_package
}

check_sdist() {
    python3 -m venv installed
    installed/bin/pip install maturin
    (out=$PWD && cd "$checkout" && "$out/installed/bin/maturin" sdist --out "$out/source")
    rm -rf "$checkout"
    installed/bin/pip install --no-compile source/*.tar.gz
    use_package
}

check_pip_git() {
    python3 -m venv installed
    installed/bin/pip install --no-compile "git+file://$checkout"
    use_package
}

check_env_alone() {
    cargo init --vcs none --name outsider
    cargo add --path "$checkout/env"
    cp "$checkout/env/examples/step.rs" src/main.rs
    # The checkout's versions, which the target folder may already hold.
    cp "$checkout/Cargo.lock" .
    cargo run --release
    if grep '^name = "burn' Cargo.lock; then
        fail "snake-env brings in burn"
    fi
}

git -C "$repository" diff --quiet HEAD || echo "note: uncommitted changes are not checked" >&2
for check; do
    echo "== $check"
    rm -rf "$checkout" "${scratch:?}/$check"
    git clone --quiet "$repository" "$checkout"
    mkdir "$scratch/$check"
    cd "$scratch/$check"
    "check_${check//-/_}"
    cd "$scratch"
done
echo "passed: $*"
