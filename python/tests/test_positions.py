import pickle
import runpy
import shlex
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import SMALL_DUEL, SMALL_SOLO, both_games

from snake_arena import (
    Agent,
    DuelEnv,
    DuelVectorEnv,
    Position,
    SoloEnv,
    SoloVectorEnv,
    evaluate,
    tournament,
)
from snake_arena.pettingzoo import env as duel
from snake_arena.sb3 import make_vec_env

BOARD = """
>>P...#.
....*...
.S..W<<.
turn=pink idle=12
"""
TINY = {"rows": 3, "columns": 8}
BOT = Path(__file__).parents[2] / "examples/bots/bot.py"


def test_a_position_shows_its_snakes_items_and_counters():
    position = Position(BOARD)
    assert (position.game, position.size, position.mover, position.idle) == ("duel", (3, 8), 1, 12)
    assert position.snakes[0].cells == ((3, 5), (3, 6), (3, 7))
    assert (position.food, position.obstacles, position.speed_props) == (
        ((2, 5),),
        ((1, 7),),
        ((3, 2),),
    )
    assert Position(str(position)) == position == pickle.loads(pickle.dumps(position))
    assert Position("\ufeff" + BOARD.lower().replace("\n", "\r\n")) == position
    with pytest.raises(AttributeError):
        position.idle = 0


@pytest.mark.parametrize("observation", ["grid", "moves", "board"])
@both_games
def test_a_game_goes_on_from_its_position_or_its_text(env_id, rules, observation):
    env, other = (
        gymnasium.make(env_id, rules=rules, observation=observation, render_mode="ansi")
        for _ in "ab"
    )
    bot, (seen, _) = Agent("greedy"), env.reset(seed=1)
    for _ in range(100):
        position = env.unwrapped.position
        assert str(position) == env.render()
        assert np.array_equal(position.observe(observation)[0], seen)
        for start in (position, env.render()):
            assert np.array_equal(other.reset(options={"position": start})[0], seen)
        seen, _, terminated, truncated, _ = env.step(bot.choose(position))
        if terminated or truncated:
            seen, _ = env.reset()


def test_the_mover_is_the_learner_unless_the_seat_is_fixed():
    options = {"position": BOARD}
    assert DuelEnv(rules=TINY).reset(options=options)[1]["seat"] == 1
    env = DuelEnv(rules=TINY, seat="white")
    assert env.reset(options=options)[1]["seat"] == 0
    assert (env.position.mover, env.position.round) == (0, 2)
    both = duel(rules=TINY)
    both.reset(options=options)
    assert (both.agent_selection, both.unwrapped.position) == ("pink", Position(BOARD))


def test_many_games_start_from_one_position_or_from_one_each():
    boards = [Position(BOARD), Position(BOARD.replace("idle=12", "idle=5"))]
    env = DuelVectorEnv(2, rules=TINY)
    env.reset(options={"position": BOARD})
    assert env.positions == (boards[0], boards[0])
    env.reset(options={"position": boards})
    assert list(env.positions) == boards
    adapter = make_vec_env("snake_arena/Duel-v0", 2, rules=TINY)
    adapter.set_options([{"position": board} for board in boards])
    adapter.reset()
    assert adapter.get_attr("position") == boards


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (BOARD.replace("*", "?"), "line 3: unknown symbol"),
        (BOARD.replace("W<<", "W<."), r"line 4: cell \(3, 5\) is the head of a snake of length 2"),
        (BOARD.replace("S", "W"), "line 4: .* second head"),
        (BOARD.replace("12", "201"), "line 5: `idle` is `201`, but must be .* to 200"),
        (BOARD + "obstacles_dealt=false", "line 6: `obstacles_dealt`"),
        (">>P.\n.*..\n>>W.", "has 3×4 cells, but the environment has 3×8"),
        (Position(">>>>W*\n......"), "is of solo"),
        ([BOARD, BOARD], "lists 2 positions"),
    ],
)
def test_a_board_that_cannot_be_is_refused_and_the_game_goes_on(start, message):
    env = DuelEnv(rules=TINY)
    before = env.position
    with pytest.raises(ValueError, match=message):
        env.reset(options={"position": start})
    assert env.position == before


def test_the_end_of_a_game_is_no_start():
    env = SoloEnv()
    env.step(3)
    assert env.position.ending == "death"
    with pytest.raises(ValueError, match="the end of a game"):
        env.reset(options={"position": env.position})


@pytest.mark.parametrize("observation", ["grid", "board"])
def test_the_solver_fills_every_board_of_a_vector_environment(observation):
    env = SoloVectorEnv(5, rules={"rows": 6, "columns": 6}, observation=observation)
    bot, scores = Agent("solver", game="solo"), []
    env.reset(seed=0)
    while len(scores) < 15:
        *_, terminated, truncated, info = env.step(bot.choose(env.positions))
        scores += list(info.get("score", np.zeros(5))[terminated | truncated])
    assert set(scores) == {1}


def test_an_outside_bot_keeps_its_process_for_a_game(tmp_path):
    starts, script = tmp_path / "starts", tmp_path / "bot.py"
    script.write_text(f"open({str(starts)!r}, 'a').write('x')\n{BOT.read_text()}")
    env = SoloEnv(rules=SMALL_SOLO)
    env.reset(seed=0)
    with Agent(f"cmd:{shlex.join([sys.executable, str(script)])}") as bot:
        env.step(bot.choose(env.position))
        before = starts.read_text()
        for _ in range(4):
            assert "ending" not in env.step(bot.choose(env.position))[-1]
    assert starts.read_text() == before


def test_an_agents_faults_are_explained():
    with pytest.raises(ValueError, match="did you mean `greedy`"):
        Agent("greedi")
    with pytest.raises(ValueError, match="does not play duel"):
        Agent("solver", game="duel")
    with pytest.raises(ValueError, match="the agent plays solo"):
        Agent("greedy", game="solo").choose(DuelEnv(rules=SMALL_DUEL).position)
    with pytest.raises(RuntimeError, match="gave no move"):
        Agent(f"cmd:{shlex.join([sys.executable, '-c', 'pass'])}").choose(Position(BOARD))


@both_games
def test_a_positions_text_carries_its_rules(env_id, rules):
    position = gymnasium.make(env_id, rules=rules).unwrapped.position
    assert Position(str(position)) == position
    assert Position(f"{BOARD}rules.target=9 rules.stars=0", rules={"stars": 1}).rules == (
        Position(BOARD).rules | {"target": 9, "stars": 1}
    )


def test_a_position_is_played_to_its_end():
    start = Position(BOARD)
    assert (start.safe_moves, start.outcome) == ((0, 1), None)
    after = start.play(np.int64(1))
    assert (after.snakes[1].cells[0], after.mover, start) == ((1, 4), 0, Position(BOARD))
    assert after.play(3).snakes[0].score == 1
    hungry = Position(">>>>W*\n......")
    assert hungry.play(1, seed=1) == hungry.play(1, seed=1)
    assert len({hungry.play(1, seed=seed).food for seed in range(9)}) > 1
    lost = start.play(3)
    assert (lost.outcome, lost.safe_moves) == ((0, "death", (1, 0)), ())
    with pytest.raises(ValueError, match="the game is over"):
        lost.play(0)
    for call in (start.play, start.action_of, start.direction_of):
        for move in (-1, 8):
            with pytest.raises(ValueError, match="from 0 to 7"):
                call(move)


def test_turned_actions_map_to_the_directions_that_the_environment_takes():
    env, rng = duel(rules=SMALL_DUEL, observation="board"), np.random.default_rng(0)
    for seed in range(10):
        env.reset(seed=seed)
        while (position := env.unwrapped.position).safe_moves:
            mask = env.last()[0]["action_mask"]
            assert sorted(map(position.action_of, position.safe_moves)) == list(mask.nonzero()[0])
            action = rng.choice(mask.nonzero()[0])
            env.step(action)
            played = position.play(position.direction_of(action))
            assert played.snakes == env.unwrapped.position.snakes
            assert position.direction_of(1, "grid") == 1


def test_a_bot_on_positions_plays_as_one_on_observations():
    def on_positions(positions, masks):
        assert all(one.observe()[1][mask].all() for one, mask in zip(positions, masks, strict=True))
        return [(*one.safe_moves, 0)[0] for one in positions]

    def on_observations(_, masks):
        return masks.argmax(1)

    games = {"games": 6, "rules": SMALL_DUEL}
    ours = evaluate(on_positions, "greedy", observation="position", **games)
    theirs = evaluate(on_observations, "greedy", **games)
    assert all(ours[key] == theirs[key] for key in ("score", "mean_food", "mean_moves"))
    standings = (
        tournament({"me": bot, "other": "greedy"}, observation={"me": sight}, **games)
        for bot, sight in ((on_positions, "position"), (on_observations, "grid"))
    )
    assert next(standings) == next(standings)


def test_the_tree_search_example_escapes_a_trap():
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/tree_search.py"))
    # The food lies in a dead end.
    trap = Position(".>>W*#..\n....#...\n.....P<<")
    assert (example["best_move"](trap, 1), example["best_move"](trap, 3)) == (1, 0)
    example["main"](depth=1, games=2)


def test_an_answer_is_never_played_as_the_wrong_move():
    envs = gymnasium.make_vec("snake_arena/DuelSelfPlay-v0", 8, observation="board")
    envs.reset(seed=0)
    refused = 0
    for _ in range(20):
        positions = envs.unwrapped.positions
        actions = Agent("greedy").choose(positions)
        for position, action in zip(positions, actions, strict=True):
            right = position.play(direction=position.direction_of(action))
            assert position.play(action=action) == right
            assert position.play(Agent("greedy").choose(position)).ending is None
            assert position.play(position.safe_moves[0]).ending is None
            try:
                assert position.play(action) == right
            except ValueError as error:
                refused += "action=" in str(error)
        envs.step(actions)
    assert refused > 0


def test_an_ended_position_reads_back_as_ended():
    ended = Position(">>P....\n....*..\n...W<<.\nturn=white").play(0)
    assert Position(str(ended)).outcome == ended.outcome == (1, "death", (0, 1))
