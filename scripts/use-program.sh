#!/usr/bin/env bash
# Uses each main command once, in a folder with spaces and Chinese letters. It runs on any system
# that has bash, so it tries a build where the Rust tests cannot.
#
# usage: scripts/use-program.sh HANGING_BOT PROGRAM...
#   HANGING_BOT is the command of a bot that says `ready` and then never answers.
set -euo pipefail
hanging=$1
program=("${@:2}")
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
mkdir "$scratch/我的 作业"
cd "$scratch/我的 作业"

arena() { echo "> snake-arena $*" >&2 && "${program[@]}" "$@"; }
fail() { echo "failed: $*" >&2 && exit 1; }

run=(train smoke --steps 12k --set checkpoint_seconds=0 --set eval.games=2 --set eval.final_games=2)
arena "${run[@]}" --out "整 个"
"${program[@]}" "${run[@]}" --out "中 断" &
while [ ! -e "中 断/checkpoint.bin" ] && kill -0 $!; do sleep 0.02; done
kill -9 $! && { wait $! || true; }
[ ! -e "中 断/result.json" ] || fail "the run ended before it was killed"
# The system may take a moment to release a killed process's lock.
arena train --resume "中 断" || { sleep 3 && arena train --resume "中 断"; }
cmp "整 个/last.safetensors" "中 断/last.safetensors" || fail "the resumed run has other weights"

arena eval "整 个" --vs greedy --games 4 --records 对局 --csv "成 绩.csv"
[ "$(wc -l <"成 绩.csv")" -eq 5 ] || fail "the CSV lacks rows"
arena replay 对局/1-*.snake --html 棋.html --png 棋.png
arena plot "整 个" --out 图.png
arena export grandmaster --number 25 --games 0
for made in 棋.html 棋.png 图.png machine25.h; do [ -s $made ] || fail "$made is missing"; done

printf '%s\r\n' 'base = "smoke"' 'seeds = 2' '[settings]' 'steps = 2000' 'eval.games = 2' 'eval.final_games = 2' >扫描.toml
arena sweep 扫描.toml --out "扫 描"
[ "$(find "扫 描" -name result.json | wc -l)" -eq 2 ] || fail "the sweep lacks trials"

arena tournament greedy heuristic "nul: 张三?=cmd:$hanging" --move-time 100ms --out "比 赛"
grep -q "张三.*no answer" "比 赛/standings.csv" || fail "the hanging bot did not forfeit"
arena tournament --resume "比 赛" | grep 张三 || fail "a name was garbled"
