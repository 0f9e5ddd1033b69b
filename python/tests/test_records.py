import html
import pickle

import numpy as np
import pytest
from conftest import SMALL_DUEL, run

from snake_arena import DuelEnv, Record, SoloEnv, demonstrations, evaluate, read_demonstrations


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    evaluate("<b>=heuristic", "greedy", games=2, records=folder)
    return folder


def test_a_record_gives_the_position_of_any_round(folder):
    record = pickle.loads(pickle.dumps(Record(min(folder.iterdir()))))
    assert record.players == ("<b>", "greedy")
    position, env = record.position(30), DuelEnv()
    env.reset(options={"position": position})
    assert (env.position, position.round, position.mover) == (position, 30, 0)
    with pytest.raises(ValueError, match=f"from 1 to {record.result['rounds']}"):
        record.position(10**6)
    with pytest.raises(ValueError, match="is not empty"):
        evaluate("greedy", games=1, records=folder)


def test_a_notebook_gets_the_replay_page_in_a_frame(folder):
    record = Record(min(folder.iterdir()))
    shown = record._repr_html_()
    assert shown.count("<") == 2
    assert html.unescape(shown.split('"')[1]) == record.page()


def test_records_of_either_format_give_the_demonstrations_of_their_games(folder, tmp_path):
    played = demonstrations("heuristic", "greedy", games=2, observation="board")
    read = read_demonstrations(folder, player="<b>", observation="board")
    assert all(map(np.array_equal, played, read))
    assert np.array_equal(played.seats, played.games)
    assert played.masks[np.arange(len(played.actions)), played.actions].mean() > 0.99

    first, course = min(folder.iterdir()), tmp_path / "game.rec"
    assert run("replay", first, "--out", course).returncode == 0
    both = read_demonstrations([course], observation="board")
    assert np.array_equal(both.observations[both.seats == 0], read.observations[read.games == 0])
    winner = ["white", "pink"].index(Record(first).result["winner"])
    assert np.array_equal(both.results, both.seats == winner)


def test_demonstrated_actions_are_turned_with_the_view():
    shown, env = (
        demonstrations("hamilton", games=1, observation="board"),
        SoloEnv(observation="board"),
    )
    assert set(shown.results) == {1}
    # Turned with the view, the cycle is mostly straight on and never back.
    assert np.bincount(shown.actions).argmax() == 3
    assert shown.actions.min() > 0
    assert shown.observations[100] in env.observation_space


def test_what_cannot_be_demonstrated_is_explained(folder, tmp_path):
    with pytest.raises(ValueError, match=r"holds no \.snake"):
        read_demonstrations(tmp_path)
    with pytest.raises(ValueError, match="no record has the player 'me'"):
        read_demonstrations(folder, player="me")
    evaluate("greedy", games=1, rules=SMALL_DUEL, records=tmp_path)
    with pytest.raises(ValueError, match="differ in their game or rules"):
        read_demonstrations([folder, tmp_path])


def test_a_records_moves_lead_through_its_positions(folder):
    record = Record(min(folder.iterdir()))
    positions = record.positions()
    assert positions[-1].ending == record.result["ending"]
    for before, move, after in zip(positions[:-1], record.moves, positions[1:], strict=True):
        assert before.play(move).snakes == after.snakes


def test_demonstrations_are_paid_as_an_environment_pays(tmp_path):
    rewards = {"food": 2, "opponent_food": -1, "step": -0.5, "win": 100, "loss": -50, "draw": 7}
    # One level decides the game, so the first position tells all that follows.
    rules = {"rows": 8, "columns": 10, "food_per_level": 9, "target": 4, "idle_limit": 20}
    evaluate("me=heuristic", "greedy", games=8, rules=rules, records=tmp_path)
    shown = read_demonstrations(tmp_path, player="me", rewards=rewards)
    for game, record in enumerate(map(Record, sorted(tmp_path.iterdir()))):
        seat, positions = record.players.index("me"), record.positions()
        replies = (m for m, at in zip(record.moves, positions, strict=False) if at.mover != seat)
        env = DuelEnv(lambda *_, it=replies: [next(it)], seat=seat, rules=rules, rewards=rewards)
        env.reset(options={"position": positions[0]})
        rows = shown.games == game
        paid = [env.step(action)[1:4] for action in shown.actions[rows]]
        assert paid == list(zip(*(column[rows] for column in shown[-3:]), strict=True))


def test_a_starved_snakes_demonstration_is_truncated():
    rules = {"rows": 20, "columns": 20, "starvation_limit": 2}
    cut = demonstrations("hamilton", games=3, rules=rules)
    ended = demonstrations("hamilton", games=3, rules=rules, rewards={"starved": -3})
    assert (cut.truncated.sum(), cut.terminated.sum()) == (3, 0)
    assert np.array_equal(ended.terminated, cut.truncated)
    assert set(ended.rewards[ended.terminated]) == {-3}
