"""Sweeps and tournaments on Ray equal local ones, whatever happens to the workers."""

import csv
import importlib.util
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from snake_arena import evaluate
from snake_arena.ray import _sweep, _worker
from snake_arena.ray._files import Packer

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the extra [ray]")

REPOSITORY = Path(__file__).parents[2]
LOCAL = [sys.executable, "-m", "snake_arena"]
ON_RAY = [sys.executable, "-m", "snake_arena.ray"]
# Only a hang takes this long.
PATIENCE = 300
# A Ray node gives its agents a fixed 15 seconds to start, which a busy machine can miss.
STARTS = 3
SWEEP = """
base = "smoke"
seeds = {seeds}
[settings]
steps = {steps}
games_at_once = 8
init = "models/old.safetensors"
opponents = ["greedy", {{ agent = "past=run:noise=0.1", weight = 0.5 }}]
rules = {{ target = 3, idle_limit = 20 }}
dqn = {{ replay = 1000, warmup = 128, batch = 16 }}
eval = {{ games = 2, final_games = 4, opponents = [{judge}] }}
"""


@pytest.fixture(scope="module")
def environment():
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        inherited = {key: os.environ[key] for key in os.environ if not key.startswith("RAY_")}
        yield inherited | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_AUTH_MODE": "token",
            # A busy machine must not pass for a dead node.
            "RAY_health_check_failure_threshold": "100",
            "RAY_worker_register_timeout_seconds": str(PATIENCE),
        }


@pytest.fixture(scope="module")
def cluster(environment, tmp_path_factory):
    nodes = [tmp_path_factory.mktemp("node") for _ in range(2)]
    command = [sys.executable, Path(__file__).with_name("ray_cluster.py"), *nodes]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    for _ in range(STARTS):
        with subprocess.Popen(command, env=environment, text=True, **pipes) as server:
            if address := server.stdout.readline().strip():
                assert address.startswith("127.0.0.1:")
                process = psutil.Process(server.pid)
                yield SimpleNamespace(address=address, process=process, nodes=nodes)
                return
    pytest.fail("Ray does not start")


@pytest.fixture
def start(environment, tmp_path, monkeypatch):
    """Starts commands in a working folder that holds a model and a run folder."""
    monkeypatch.chdir(tmp_path)
    for path in map(Path, ["models/old.safetensors", "run/best.safetensors"]):
        path.parent.mkdir()
        shutil.copy(REPOSITORY / "models/duel-champion.safetensors", path)
    started = []

    def start(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def finish(process, code=0):
    out, messages = process.communicate(timeout=PATIENCE)
    assert process.returncode == code, messages
    assert "Traceback" not in messages
    return SimpleNamespace(out=out, messages=messages)


def wait_for(find):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def programs(cluster, holding=_worker.INPUT):
    """The programs that the cluster's workers run, once their folder is `holding` this file."""
    found = []
    for process in cluster.process.children(recursive=True):
        try:
            if _worker.CHILD[-1] in process.cmdline() and Path(process.cwd(), holding).exists():
                found.append(process)
        except psutil.Error:
            continue
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_a_busy_worker(cluster):
    for program in programs(cluster):
        if worker := program.parent():
            # Frozen, it cannot hand in a result between the check and the kill.
            worker.suspend()
            if program.is_running():
                worker.kill()
                return True
            worker.resume()
    return False


def perform(*arguments):
    return list(_worker.perform(*arguments))[-1]


def write_sweep(seeds, steps=512):
    judge = json.dumps(str(Path("run").absolute()))
    Path("sweep.toml").write_text(SWEEP.format(seeds=seeds, steps=steps, judge=judge))


def contents(folder, pattern):
    paths = filter(Path.is_file, Path(folder).glob(pattern))
    files = {path.relative_to(folder): path.read_bytes() for path in paths}
    assert files
    return files


def kinds_of_file(folder):
    # The name of an event file goes on with the time of its making.
    return sorted((path.parent, path.name.split(".")[0]) for path in contents(folder, "*/*"))


@needs_ray
def test_a_sweep_that_loses_a_worker_equals_a_local_one(cluster, start):
    write_sweep(seeds=5)
    local = finish(start(*LOCAL, "sweep", "sweep.toml", "--out=local", "--json"))
    command = [*ON_RAY, "sweep", "sweep.toml", "--out=ray", "--json", "--address", cluster.address]
    driver = start(*command)
    wait_for(lambda: kill_a_busy_worker(cluster))
    shared = finish(driver)

    assert shared.out == local.out
    assert shared.messages.count("  finished") == 5
    for pattern in ["**/*.safetensors", "*/config.toml", "summary.csv"]:
        assert contents("ray", pattern) == contents("local", pattern)
    assert kinds_of_file("ray") == kinds_of_file("local")
    # An event file has checksums, so its labels keep the worker's paths.
    mirrored = [path for path, data in contents("ray", "*/*").items() if b"mirror" in data]
    assert all(path.name.startswith("events.") for path in mirrored)

    write_sweep(seeds=6)
    assert finish(start(*command)).messages.count("  finished") == 1


@needs_ray
def test_a_tournament_that_loses_a_worker_equals_a_local_one(cluster, start):
    shutil.copy(REPOSITORY / "examples/bots/bot.py", "bot.py")
    Path("short.toml").write_text('game = "duel"\nrules = { target = 3, idle_limit = 20 }')
    arguments = ["tournament", "--game=short.toml", "--json", "--move-time=1m", "--start-time=1m"]
    arguments += ["--group", "greedy", "run", f"蛇=cmd:{sys.executable} bot.py"]
    arguments += ["--group", "random", f"{Path('models/old.safetensors').absolute()}:noise=0.1"]
    local = finish(start(*LOCAL, *arguments, "--out=local"))
    driver = start(*ON_RAY, *arguments, "--out=ray", "--address", cluster.address)
    wait_for(lambda: kill_a_busy_worker(cluster))

    assert finish(driver).out == local.out
    for pattern in ["*.csv", "records/*", "tournament.json"]:
        assert contents("ray", pattern) == contents("local", pattern)
    games = list(csv.DictReader(Path("ray/games.csv").read_text("utf-8-sig").splitlines()))
    assert len(games) == 2 * (3 + 1 + 1)
    assert not any(row["forfeits"] for row in json.loads(local.out)["tables"][0]["standings"])


@needs_ray
def test_no_training_outlives_its_worker_or_the_driver(cluster, start):
    write_sweep(seeds=2, steps=10**10)
    driver = start(*ON_RAY, "sweep", "sweep.toml", "--address", cluster.address)

    def both_training():
        training = programs(cluster, holding=f"{_worker.OUTPUT}/config.toml")
        return training if len(training) == 2 else None

    first, second = wait_for(both_training)
    assert {Path(one.parent().cwd()) for one in (first, second)} == set(cluster.nodes)
    assert "another process" in finish(start(*LOCAL, "sweep", "sweep.toml"), code=2).messages
    scratch = Path(first.cwd())
    first.parent().kill()
    wait_for(lambda: has_ended(first))
    assert not (scratch / _worker.INPUT).exists()

    training = wait_for(both_training)
    driver.send_signal(signal.SIGTERM)
    finish(driver, code=130)
    wait_for(lambda: all(map(has_ended, training)))


@needs_ray
def test_what_a_bot_lacks_on_a_worker_costs_it_no_games(cluster, start):
    shutil.copy(REPOSITORY / "examples/bots/bot.py", "its brain.py")
    Path("bot.sh").write_text(f"exec '{sys.executable}' 'its brain.py'")
    Path("short.toml").write_text('game = "duel"\nrules = { target = 3, idle_limit = 20 }')
    arguments = ["tournament", "--game=short.toml", "--out=a cup", "--address", cluster.address]
    arguments += ["greedy", "sound=cmd:sh bot.sh", "broken=cmd:sh -c 'exit 7'"]
    messages = finish(start(*ON_RAY, *arguments), code=1).messages
    assert "`sound` forfeits on a worker but not where the tournament began" in messages

    hint = shlex.split(re.search("go on with `python (.*)`", messages)[1])
    assert f"--address={cluster.address}" in hint
    out = finish(start(sys.executable, *hint, "--send=its brain.py", "--json")).out
    forfeits = {row["name"]: row["forfeits"] for row in json.loads(out)["tables"][0]["standings"]}
    assert forfeits["sound"] == 0 < forfeits["broken"]


@needs_ray
def test_a_bots_own_crash_counts_as_it_falls(cluster, start):
    games = Path("games").absolute()
    Path("bot.sh").write_text(f"""
        while read -r word first _; do case $word in
        round) [ $first = 2 ] && echo >>{games} && [ $(wc -l <{games}) -eq 3 ] && exit 3;;
        start) echo ready;; safe) move=${{first:-0}};; go) echo $move;; esac; done
    """)
    arguments = ["tournament", "bot=cmd:sh bot.sh", "random", "--games=6", "--jobs=1", "--json"]
    out = finish(start(*ON_RAY, *arguments, "--address", cluster.address)).out
    assert sum(row["forfeits"] for row in json.loads(out)["standings"]) == 1


def pending(start):
    return json.loads(finish(start(*LOCAL, "sweep", "sweep.toml", "--pending")).out)["pending"]


def test_a_lost_trial_goes_on_from_its_checkpoint_and_knows_what_it_played(start, monkeypatch):
    monkeypatch.setattr(_worker, "POLL_SECONDS", 0.01)
    write_sweep(seeds=1, steps=16384)
    text = Path("sweep.toml").read_text().replace("models/old.safetensors", "champion")
    Path("sweep.toml").write_text(text + "checkpoint_seconds = 0.01")
    [trial], packer = pending(start), Packer()
    task, luggage = _sweep.task_for(trial, packer)
    assert task.memory > 0
    folder = Path("runs/sweep", trial["folder"])

    lost = _worker.perform(task, *luggage)
    _sweep.store(next(lost), trial, folder, packer)
    lost.close()
    log = (folder / "eval.csv").read_text()
    resumed = replace(task, output=_sweep.saved(folder) | task.output)
    _sweep.store(perform(resumed, *luggage), trial, folder, packer)
    # A trial that began again would have taken other times.
    assert (folder / "eval.csv").read_text().startswith("".join(log.splitlines(True)[:2]))
    assert "\n0," in log
    assert (folder / "last.safetensors").read_bytes() == perform(task, *luggage).files[
        "last.safetensors"
    ]

    shutil.copy(REPOSITORY / "models/duel-master.safetensors", "run/best.safetensors")
    assert len(pending(start)) == 1
    shutil.copy(REPOSITORY / "models/duel-champion.safetensors", "run/best.safetensors")
    assert pending(start) == []


@needs_ray
def test_a_driver_that_joins_takes_the_address_of_its_node(start):
    # A real head of `ray start` would listen beyond loopback.
    script = "import ray, runpy, sys; ray.init = lambda _, **options: sys.exit(str(options)); "
    script += "runpy.run_module('snake_arena.ray', run_name='__main__')"
    with socket.create_server(("127.0.0.1", 0)) as head:
        address = f"--address=localhost:{head.getsockname()[1]}"
        driver = start(sys.executable, "-c", script, "tournament", "greedy", "random", address)
        options = finish(driver, code=1).messages
    assert "log_to_driver" in options
    assert "_node_ip_address" not in options


@needs_ray
def test_a_local_ray_is_the_default(start):
    arguments = ["tournament", "greedy", "random", "--grades"]
    for _ in range(STARTS):
        out, messages = start(*ON_RAY, *arguments).communicate(timeout=PATIENCE)
        if "timed out during startup" not in messages:
            break
    assert out == finish(start(*LOCAL, *arguments)).out, messages


def test_a_trial_needs_none_of_the_drivers_files(start):
    write_sweep(seeds=1)
    [trial] = pending(start)
    packer = Packer()
    task, luggage = _sweep.task_for(trial, packer)
    shutil.rmtree("models")
    shutil.rmtree("run")

    folder = Path(trial["folder"])
    _sweep.store(perform(task), trial, folder, packer)
    assert "no agent `run`" in (folder / "error.txt").read_text()
    (folder / "notes.txt").write_text("mine")
    _sweep.store(perform(task, *luggage), trial, folder, packer)
    assert (folder / "result.json").exists()
    assert not (folder / "error.txt").exists()
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_teachers_file_travels_with_its_trial(start, is_absolute):
    teacher = Path("teacher.safetensors")
    shutil.copy("models/old.safetensors", teacher)
    name = str(teacher.absolute() if is_absolute else teacher)
    write_sweep(seeds=1)
    with Path("sweep.toml").open("a") as sweep:
        sweep.write(f"teacher.agent = {json.dumps(name)}")
    [trial] = pending(start)
    task, luggage = _sweep.task_for(trial, Packer())
    teacher.unlink()

    assert "teacher.safetensors" in perform(task, *luggage[:-2], luggage[-1]).error
    assert perform(task, *luggage).error is None


@pytest.mark.parametrize("is_absolute", [False, True])
def test_the_folder_of_starts_travels_with_its_trial(start, is_absolute):
    folder = Path("my starts")
    rules = {"target": 3, "idle_limit": 20}
    evaluate("greedy", games=2, rules=rules, records=folder)
    name = str(folder.absolute() if is_absolute else folder)
    write_sweep(seeds=1)
    with Path("sweep.toml").open("a") as sweep:
        sweep.write(f"starts.folder = {json.dumps(name)}")
    [trial] = pending(start)
    task, luggage = _sweep.task_for(trial, Packer())
    shutil.rmtree(folder)

    assert "my starts" in perform(task, *luggage[:-2], luggage[-1]).error
    assert perform(task, *luggage).error is None


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("heuristic:noise=0.1", ""),
        ("a=b=run", "run/best.safetensors"),
        (
            "champion:expect=run+models/old.safetensors,lookahead=2",
            "run/best.safetensors models/old.safetensors",
        ),
        ("me=bots/a+b.H", "bots/a+b.H bots/Lib/Util.h"),
        ("cmd:sh --weights=bots/a+b.H", "bots/a+b.H models/old.safetensors"),
        ("me=cmd:/bin/sh 'bots/a+b.H'", "bots/a+b.H models/old.safetensors"),
    ],
)
def test_an_agents_files_are_found(start, agent, expected):
    Path("bots/Lib").mkdir(parents=True)
    Path("bots/a+b.H").write_text('#include "snake.h"\n#include "lib\\util.h"', "utf-16")
    Path("bots/Lib/Util.h").write_text('// 蛇\n#include "../a+b.H"', "gbk")
    packed = Packer([Path("models")]).agent(agent)
    assert packed.name == agent
    assert set(packed.files) == {Path(name).absolute() for name in expected.split()}


@needs_ray
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sweep absent.toml", "absent.toml"),
        ("tournament greedy random --address nowhere", "HOST:PORT"),
        ("tournament greedy random --send absent", "--send absent"),
    ],
)
def test_bad_input_is_named(start, arguments, message):
    assert message in finish(start(*ON_RAY, *arguments.split()), code=2).messages


def test_a_closed_pipe_changes_no_exit_code(start):
    driver = start(*ON_RAY, "tournament", "greedy", "random", "--device=abacus")
    driver.stderr.close()
    assert driver.wait(PATIENCE) == 2


def test_a_missing_ray_says_how_to_install_it(start):
    script = "import runpy, sys; sys.modules['ray'] = None; "
    script += "runpy.run_module('snake_arena.ray', run_name='__main__')"
    done = finish(start(sys.executable, "-c", script, "sweep", "sweep.toml"), code=2)
    assert "pip install 'snake-arena[ray]'" in done.messages
