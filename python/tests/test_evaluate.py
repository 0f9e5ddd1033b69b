import json
import signal
import threading

import numpy as np
import pytest
from conftest import SMALL_DUEL, run

from snake_arena import Model, evaluate


def timeless(result):
    return {key: value for key, value in result.items() if not key.endswith("_per_move")}


def first_safe(observations, masks):
    return masks.argmax(1)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ([], {}),
        (["--vs", "random"], {"opponent": "random"}),
        (["--game", "solo"], {"game": "solo"}),
    ],
)
def test_it_says_what_the_program_says(flags, keywords):
    printed = json.loads(run("eval", "greedy", "--games", 41, "--seed", 5, "--json", *flags).stdout)
    assert timeless(evaluate("greedy", games=41, seed=5, **keywords)) == timeless(printed)


@pytest.mark.parametrize("game", ["duel", "solo"])
def test_a_callable_scores_as_the_agent_that_it_imitates(game):
    model = Model("champion", game)
    keywords = {"game": game, "games": 6, **model.settings}
    named = timeless(evaluate("champion", **keywords))
    assert timeless(evaluate(model, **keywords)) == named
    imitated = evaluate(lambda observations, masks: model(observations, masks), **keywords)
    assert named.pop("is_training_opponent", None) == (True if game == "duel" else None)
    assert timeless(imitated) == named | {"agent": "<lambda>"}


def test_callables_play_either_side_in_batches_on_this_thread():
    threads, sizes = set(), set()

    def last_safe(observations, masks):
        threads.add(threading.get_ident())
        sizes.add(len(masks))
        assert observations.shape == (len(masks), 22, 8, 10)
        return [np.flatnonzero(mask)[-1] for mask in masks]

    alone, spread = (
        evaluate(first_safe, last_safe, games=150, rules=SMALL_DUEL, threads=n) for n in (1, 3)
    )
    assert timeless(alone) == timeless(spread)
    assert (alone["agent"], alone["opponent"], alone["games"]) == ("first_safe", "last_safe", 150)
    assert threads == {threading.get_ident()}
    assert max(sizes) > 1


def test_a_models_own_rules_are_told_and_must_not_conflict():
    # Edits of equal length keep the file whole.
    small = Model(Model("champion").to_bytes().replace(rb'"rows\":28', rb'"rows\":12'))
    with pytest.warns(UserWarning, match="the rules come from the model"):
        assert evaluate("heuristic", small, games=1)["rules"]["duel"]["rows"] == 12
    with pytest.raises(ValueError, match="made for different rules"):
        evaluate(small, Model("champion"))
    assert evaluate(small, Model("champion"), game="duel", games=1)["rules"]["duel"]["rows"] == 28


def test_a_callables_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        evaluate(lambda observations, masks: 1 / 0, games=10**9)


@pytest.mark.parametrize("agent", ["search", first_safe])
def test_ctrl_c_stops_it(agent):
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        evaluate(agent, games=10**9)


@pytest.mark.parametrize(
    ("agent", "keywords", "message"),
    [
        (lambda observations, masks: None, {}, "array of integers"),
        (lambda observations, masks: masks, {}, "array of integers"),
        (lambda observations, masks: [0], {}, "one for each game"),
        (lambda observations, masks: [8] * len(masks), {}, "from 0 to 7"),
        (3, {}, "an agent's name or a callable"),
        ("greedi", {}, "did you mean `greedy`"),
        ("greedy", {"games": 0}, "`games` is 0"),
        ("greedy", {"seed": -1}, "`seed` is -1"),
        ("greedy", {"game": "chess"}, "duel, duel-v2, solo, battlesnake"),
        ("solver", {"opponent": ["greedy", "random"]}, "two agents at most"),
    ],
)
def test_bad_input_is_explained(agent, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(agent, **keywords)
