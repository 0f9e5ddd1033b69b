"""A policy of one's own in training, ladders and exploiters, and the study that uses them all."""

import csv
import inspect
import json
import os
import runpy
import signal
import threading
from pathlib import Path

import pytest
from conftest import SMALL_DUEL, run
from pypdf import PdfReader

import snake_arena
from snake_arena import Model, compare, evaluate, exploit, ladder, train

TINY = {
    "rules": SMALL_DUEL,
    "steps": 6_000,
    "games_at_once": 16,
    "algorithm": "ppo",
    "network": {"hidden": [8]},
    "keep_models": 2,
    "progress": False,
}
FEW_GAMES = {"every": 3_000, "games": 4, "final_games": 4}
CHAMPION = Model("champion")


def champion(observations, masks):
    return CHAMPION(observations, masks)


def first_safe(_, masks):
    return masks.argmax(1)


def places(agent):
    return {
        "opponent": {"opponents": agent, "eval": FEW_GAMES},
        "judge": {"eval": {"opponents": [agent], **FEW_GAMES}},
        "teacher": {"teacher": {"agent": agent}, "eval": FEW_GAMES},
    }


def learned(folder):
    scores = [
        row["score"] for row in csv.DictReader((folder / "eval.csv").read_text().splitlines())
    ]
    return Model(folder / "last.safetensors").info["weights_crc32"], scores


@pytest.mark.parametrize("place", places(None))
def test_a_policy_trains_as_the_agent_that_it_imitates(place, tmp_path):
    calls = []

    def policy(observations, masks):
        calls.append((len(masks), threading.current_thread()))
        return champion(observations, masks)

    train("smoke", out=tmp_path / "a", observation="moves", **TINY, **places(policy)[place])
    train("smoke", out=tmp_path / "b", **TINY, **places("champion")[place])
    assert learned(tmp_path / "a") == learned(tmp_path / "b")
    assert max(size for size, _ in calls) > 1
    assert {thread for _, thread in calls} == {threading.current_thread()}


@pytest.mark.parametrize("place", places(None))
@pytest.mark.parametrize("trouble", [ZeroDivisionError, KeyboardInterrupt])
def test_a_run_goes_on_after_trouble_in_a_policy(place, trouble, tmp_path):
    calls = iter(range(10**9))

    def policy(observations, masks):
        if next(calls) == 150:
            if trouble is KeyboardInterrupt:
                os.kill(os.getpid(), signal.SIGINT)
            else:
                raise trouble
        return champion(observations, masks)

    settings, folder = places(policy)[place], tmp_path / "stopped"
    with pytest.raises(trouble) as stop:
        train("smoke", out=folder, observation="moves", **TINY, **settings)
    assert "policies again" in stop.value.__notes__[0]
    assert (folder / "checkpoint.bin").exists()
    assert not (folder / "result.json").exists()
    if trouble is KeyboardInterrupt or place == "judge":
        assert Model(folder / "last.safetensors").info["steps"] > 0

    with pytest.raises(ValueError, match=r"policy\(moves\).*again"):
        train(resume=folder)
    assert "Python" in run("train", "--resume", folder).stderr
    with pytest.raises(ValueError, match=r"cannot change.*policy\(planes\)"):
        train(resume=folder, observation="planes", **settings)
    train(resume=folder, progress=False, **settings)
    train("smoke", out=tmp_path / "whole", observation="moves", **TINY, **settings)
    assert learned(folder) == learned(tmp_path / "whole")


def test_each_policy_has_a_name_and_a_view_of_its_own(tmp_path):
    shapes = {}

    def recording(name):
        return lambda seen, masks: shapes.setdefault(name, seen.ndim) * 0 + masks.argmax(1)

    one, other = recording("one"), recording("other")
    result = train(
        "smoke",
        out=tmp_path,
        opponents={one: 1, "greedy": 2},
        eval={"opponents": [one, other], **FEW_GAMES},
        observation={"lambda": "moves", "lambda-2": "planes"},
        **TINY,
    ).result["results"]
    assert shapes == {"one": 3, "other": 4}
    marks = {row["opponent"]: row["is_training_opponent"] for row in result}
    assert marks == {"callable:lambda(moves)": True, "callable:lambda-2(planes)": False}


def test_policies_of_one_class_keep_their_own_views(tmp_path):
    class Bot:
        def __call__(self, _, masks):
            return masks.argmax(1)

    judges = {"opponents": [Bot(), Bot()], **FEW_GAMES}
    views = {"Bot-2": "planes", "Bot": "moves"}
    results = train("smoke", out=tmp_path, eval=judges, observation=views, **TINY).result["results"]
    assert [row["opponent"] for row in results] == ["callable:Bot(moves)", "callable:Bot-2(planes)"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"observation": "planes"}, "none is given"),
        ({"opponents": first_safe, "observation": {"frist": "moves"}}, "are first_safe"),
        ({"opponents": first_safe, "observation": "plains"}, "planes"),
        ({"opponents": first_safe, "starts": {"rules": [{"rows": 12}]}}, "changes the shape"),
    ],
)
def test_a_policy_that_cannot_be_shown_its_view_is_refused(keywords, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train("smoke", out=tmp_path / "run", **keywords)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("game", ["duel", "battlesnake"])
def test_a_careless_policy_is_exploited_and_rated_low(game, tmp_path):
    rules = SMALL_DUEL if game == "duel" else {"size": 7}
    attack = exploit(
        first_safe,
        game=game,
        rules=rules,
        observation="planes",
        out=tmp_path,
        steps=150_000,
        games_at_once=64,
        keep_models=2,
        eval={"games": 20, "final_games": 200},
        progress=False,
    )
    assert attack.result["results"][0]["score_low"] > 0.5
    assert attack.result["results"][0]["opponent"] == "callable:first_safe(planes)"

    anchors = {"mine": first_safe, "best": attack.model}
    chosen = {"game": game, "rules": rules, "observation": "planes", "games": 100}
    results = ladder(tmp_path, anchors, **chosen)
    assert [anchor["name"] for anchor in results["anchors"]] == list(anchors)
    assert results["runs"][0]["models"][-1]["elo_low"] > 0
    assert results["matrix"]["scores"][1][0] > 0.5
    assert (tmp_path / "ladder-matrix.svg").exists()
    with pytest.raises(ZeroDivisionError):
        ladder(tmp_path, lambda *_: 1 / 0, **chosen)


def test_a_ladder_says_what_the_program_says(tmp_path):
    train("smoke", out=tmp_path, eval=FEW_GAMES, **TINY)
    printed = run("ladder", tmp_path, "--anchor", "greedy", "--games", 6, "--json").stdout
    with pytest.warns(UserWarning, match="rules come from"):
        assert ladder([tmp_path], ["greedy"], games=6) == json.loads(printed)


def test_two_solo_agents_and_two_settings_get_a_verdict():
    assert evaluate(first_safe, "greedy", game="solo", games=50)["lead"]["food"]["high"] < 0
    verdict = compare([0.8, 0.82, 0.81], base=[0.5, 0.52, 0.54])
    assert verdict["difference_low"] < 0.29 == pytest.approx(verdict["difference"])
    assert (verdict["verdict"], verdict["improvement"]) == ("better", 1)
    with pytest.raises(ValueError, match="finite"):
        compare([float("nan")], [1])


def test_every_signature_can_be_read():
    for name in snake_arena.__all__:
        public = getattr(snake_arena, name)
        methods = vars(public).values() if inspect.isclass(public) else [public]
        for function in filter(inspect.isfunction, methods):
            assert len(str(inspect.signature(function))) < 450, function


def test_the_example_ends_in_a_figure(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/study.py"))
    example["main"](tmp_path, brief=True)
    assert "An exploiter scores" in capsys.readouterr().out
    [page] = PdfReader(tmp_path / "figure.pdf").pages
    assert [page.mediabox.width, page.mediabox.height] == pytest.approx([5.5 * 72, 2.3 * 72])
    assert all(words in page.extract_text() for words in ("DQN", "PQN", "races lost", "steps"))
    rows = csv.DictReader((tmp_path / "figure.csv").read_text().splitlines())
    drawn = {(row["column"], row["line"], row["seeds"]) for row in rows}
    assert drawn == {(y, line, "3") for y in ("score", "lost_out_raced") for line in ("DQN", "PQN")}
