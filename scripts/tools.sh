# Sourced by the scripts that install what they need.
# shellcheck shell=bash

cache="${XDG_CACHE_HOME:-$HOME/.cache}/snake-arena-ci"

# Installs those of these Debian packages that are missing.
need_packages() {
    local package missing=() as_root=()
    for package; do
        dpkg -s "$package" >/dev/null 2>&1 || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts a Rust first on the PATH that has these targets, and the library's sources if one is `src`.
# It is conda-forge's where micromamba is installed, and otherwise rustup adds them to its own.
need_rust() {
    local part prefix=$cache/rust
    if ! command -v micromamba >/dev/null; then
        for part; do
            if [ "$part" = src ]; then rustup component add rust-src; else rustup target add "$part"; fi
        done
        return
    fi
    [ -x "$prefix/bin/cargo" ] || micromamba create -qy -p "$prefix" -c conda-forge rust=1.96 >/dev/null
    for part; do
        [ -d "$prefix/lib/rustlib/$part" ] && continue
        [ "$part" = src ] || part=std-$part
        micromamba install -qy -p "$prefix" -c conda-forge "rust-$part=1.96" >/dev/null
    done
    PATH=$prefix/bin:$PATH
}
