"""Steering in real time, on a stopped clock so that the machine's speed does not matter."""

import json
from itertools import pairwise

import pytest
from playwright.sync_api import expect
from visitor import (
    DOWN,
    KEYS,
    LEFT,
    OFFSETS,
    PHONE,
    RIGHT,
    UP,
    await_end,
    await_moves,
    moves,
    saved,
    settle,
    stop_clock,
    swipe,
    tap,
    tick,
)

ARROWS = ["ArrowDown", "ArrowRight", "ArrowLeft", "ArrowUp"]


def hold(page, move):
    for _ in range(5):
        page.keyboard.down(ARROWS[move])
    page.keyboard.up(ARROWS[move])


def letter(page, move):
    page.keyboard.press("sdaw"[move])


def own_moves(page, game):
    record = saved(page).read_text()
    if game != "battlesnake":
        return moves(record)[:: 2 if game == "duel" else 1]
    heads = [json.loads(line)["board"]["snakes"][0]["head"] for line in record.splitlines()[1:]]
    steps = pairwise(heads)
    return [OFFSETS.index((to["x"] - at["x"], at["y"] - to["y"])) for at, to in steps]


def play(page, press, presses_by_move):
    """The first press starts the clock, and makes the first move."""
    stop_clock(page)
    for made, presses in enumerate(presses_by_move):
        for move in presses:
            press(page, move)
        if made > 0:
            tick(page)
    page.keyboard.press("Space")


@pytest.mark.parametrize("press", [hold, letter, tap, swipe])
@pytest.mark.parametrize(
    ("game", "ahead", "back", "aside"),
    [("duel", LEFT, RIGHT, UP), ("solo", RIGHT, LEFT, DOWN), ("battlesnake", LEFT, RIGHT, UP)],
)
def test_repeats_and_reversals_do_not_hold_up_a_turn(visit, press, game, ahead, back, aside):
    page = visit(PHONE, game=game, seed=1, pink="greedy")
    play(page, press, [[ahead], [ahead, ahead, back, ahead, back, aside]])
    assert own_moves(page, game) == [ahead, aside]


def test_two_quick_turns_are_made_one_after_the_other(visit):
    page = visit(game="solo", seed=1)
    play(page, hold, [[RIGHT], [DOWN, UP, DOWN, LEFT], [], []])
    assert own_moves(page, "solo") == [RIGHT, DOWN, LEFT, LEFT]


def test_a_diagonal_without_a_star_does_not_hold_up_a_turn(visit):
    page = visit(seed=1, pink="greedy")
    up_left = 6
    play(page, lambda page, move: page.keyboard.press(KEYS[move]), [[LEFT], [up_left, UP]])
    assert own_moves(page, "duel") == [LEFT, UP]


@pytest.mark.parametrize(
    ("link", "headline"),
    [
        ({"game": "solo"}, "Game over"),
        ({"game": "duel", "pink": "greedy"}, "You lose"),
        ({"game": "battlesnake", "pink": "heuristic", "blue": "heuristic"}, "You are out"),
    ],
)
def test_a_result_stays_until_a_new_game_is_asked_for(visit, link, headline):
    page = visit(PHONE, seed=1, **link)
    page.select_option("#pace", "Fastest")
    page.keyboard.press("ArrowLeft")
    await_end(page)
    address, end = page.url, page.input_value("#seek")

    stop_clock(page)
    tick(page)
    for late_input in [
        lambda: page.keyboard.press("Space"),
        lambda: hold(page, LEFT),
        lambda: letter(page, UP),
        lambda: tap(page, LEFT),
        lambda: swipe(page, DOWN),
        lambda: page.tap("#main", force=True),
    ]:
        late_input()
        settle(page)
        assert (page.url, page.input_value("#seek")) == (address, end)
        assert page.inner_text("#banner h2") == headline

    page.tap("#again")
    await_moves(page, 0)
    expect(page.locator("#banner")).to_contain_text("You are white")


def test_space_leaves_the_result_of_a_watched_game_and_n_begins_another(visit):
    page = visit(game="solo", white="greedy", seed=1)
    page.select_option("#pace", "Fastest")
    await_end(page)
    page.keyboard.press("Space")
    settle(page)
    assert "seed=1&" in page.url
    assert page.is_visible("#again")
    page.keyboard.press("n")
    expect(page.locator("#seed")).not_to_have_value("1")
