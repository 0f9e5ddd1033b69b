"""Plays the duel and solo on the page, and holds them to the program."""

import gzip
import json
import re
from pathlib import Path
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect
from visitor import (
    KEYS,
    PHONE,
    SITE,
    await_end,
    await_moves,
    drop,
    events,
    moves,
    note,
    program,
    programs_games,
    saved,
    shipped,
    swipe,
    tap,
)

from snake_arena import Model


@pytest.fixture(scope="session")
def game_with_diagonals(tmp_path_factory):
    records = programs_games(tmp_path_factory.mktemp("games"), "duel", ["heuristic", "greedy"], 200)
    return min((record for record in records if {4, 5, 6, 7} <= set(moves(record))), key=len)


def test_a_first_visit_is_small_and_plays_in_real_time(visit, requests, address):
    page = visit()
    expect(page.locator("#banner")).to_contain_text("You are white")
    opponent = page.input_value("#pink")
    assert all(request.url.startswith(address) for request in requests)
    names = {urlparse(request.url).path[1:] or "index.html" for request in requests}
    assert {name for name in names if "/" in name} == {f"models/duel-{opponent}.safetensors"}
    assert "snake_web.wasm" in names
    assert sum(len(gzip.compress((SITE / name).read_bytes(), 6)) for name in names) < 3_000_000

    # One key starts the clock. Reversing is taken as straight on, along the last row to the wall.
    page = visit(pink="hamilton")
    expect(page.locator("#notice")).to_contain_text('there is no player "hamilton"')
    page.select_option("#pink", "greedy")
    page.select_option("#pace", "Fastest")
    page.keyboard.press("ArrowRight")
    await_end(page)
    assert set(moves(saved(page).read_text())[::2]) == {2}
    expect(page.locator("#banner")).to_contain_text("You lose")


def test_a_whole_game_by_the_keyboard_alone(visit, game_with_diagonals):
    page = visit(seed=note(game_with_diagonals, "seed"), pink="greedy")

    def tab_to(name):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == name:
                return
        pytest.fail(f"Tab does not reach {name}")

    tab_to("pink")
    page.keyboard.press("Home")
    expect(page.locator("#banner")).to_contain_text("Take turns")
    page.keyboard.press("Escape")
    for move in moves(game_with_diagonals):
        page.keyboard.press(KEYS[move])
    await_end(page)
    tab_to("save")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    path = Path(download.value.path())
    assert events(path.read_text()) == events(game_with_diagonals)
    winner = json.loads(program("replay", path, "--json"))["winner"]
    expect(page.locator("#banner h2")).to_have_text(f"{winner.title()} wins")


def test_a_whole_game_by_touch(visit, game_with_diagonals):
    page = visit(PHONE, seed=note(game_with_diagonals, "seed"), pink="you")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    boxes = [page.locator(f"#pad [value='{move}']").bounding_box() for move in range(8)]
    assert all(box["y"] + box["height"] <= 720 and box["height"] >= 44 for box in boxes)

    counts = [0] * 8
    for made, move in enumerate(moves(game_with_diagonals), 1):
        counts[move] += 1
        if counts[move] == 2:
            swipe(page, move)
        else:
            tap(page, move)
        await_moves(page, made)
    await_end(page)
    assert events(saved(page).read_text()) == events(game_with_diagonals)


@pytest.mark.parametrize(
    ("game", "names"),
    [
        ("duel", ["master", "heuristic"]),
        ("duel", ["master-search", "champion-search"]),
        ("duel", ["search", "territory"]),
        ("duel", ["random", "champion"]),
        ("solo", ["greedy"]),
    ],
)
def test_a_seeded_game_between_bots_is_the_programs(visit, tmp_path, game, names):
    record = programs_games(tmp_path, game, names)[0]
    page = visit(game=game, seed=note(record, "seed"), white=names[0], pink=names[-1])
    page.select_option("#pace", "Fastest")
    await_end(page)
    assert saved(page).read_text() == record

    page.locator("#seek").fill("20")
    page.click("text=Play from here")
    await_end(page)
    assert saved(page).read_text() == record


def test_every_player_of_the_program_is_there_and_moves(visit):
    listed = re.findall(
        r"^(\S+) +((?:duel|solo|battlesnake)(?:, \w+)*)  ", program("agents"), re.MULTILINE
    )
    for game in ["duel", "solo", "battlesnake"]:
        page = visit(game=game, pink="greedy")
        names = [name for name, games in listed if game in games]
        assert sorted(page.locator("#white option").all_text_contents()) == sorted([*names, "you"])
        page.select_option("#pace", "Turn by turn")
        for name in names:
            page.select_option("#white", name)
            await_moves(page, 0)
            page.click("text=One round")
            await_moves(page, 2 if game == "duel" else 1)
        expect(page.locator("#notice")).to_be_hidden()


def test_playing_on_from_an_earlier_move(visit):
    page = visit(game="solo", seed=1)
    page.select_option("#pace", "Turn by turn")
    for key in "dsaw":
        page.keyboard.press(key)
    expect(page.locator("#banner")).to_contain_text("The snake ran into itself.")
    page.click("#back")
    page.keyboard.press(",")
    await_moves(page, 2)
    page.keyboard.press("Space")
    page.keyboard.press("d")
    await_moves(page, 3)
    assert moves(saved(page).read_text()) == [1, 0, 1]


def test_thoughts_are_those_of_the_network_that_moves(visit):
    page = visit(seed=1, white="you", pink="master")
    page.check("#thinking")
    expect(page.locator("#thinker")).to_have_text("master on white's move")
    expect(page.locator("#outlook")).to_have_text(re.compile(r"White to win: about \d+%"))
    shown = re.findall(r"(.) (\d+)%", page.inner_text("#compass"))
    assert [arrow for arrow, _ in shown] == ["↑", "←"]
    assert sum(int(chance) for _, chance in shown) == 100
    favourite = page.inner_text("#compass .best")[0]

    page.select_option("#pace", "Turn by turn")
    page.select_option("#white", "master")
    page.click("text=One round")
    assert "↓→←↑"[moves(saved(page).read_text())[0]] == favourite


def test_numbers_are_called_what_they_are(visit, tmp_path):
    page = visit(seed=1, pink="champion")
    page.check("#thinking")
    expect(page.locator("#numbers")).to_have_text("Expected reward of each move")
    expect(page.locator("#compass .best")).to_have_text(re.compile(r". -?\d\.\d\d$"))

    model = tmp_path / "dqn.safetensors"
    Model.untrained("duel-dqn").save(model)
    page.set_input_files("#file", model)
    expect(page.locator("#numbers")).to_have_text("Probability of each move")
    expect(page.locator("#compass .best")).to_contain_text("%")
    # Random weights know nothing of winning.
    expect(page.locator("#outlook")).to_contain_text("Position's value")


def test_a_dropped_model_plays_and_stays_on_this_computer(visit, tmp_path, requests):
    record = programs_games(tmp_path, "duel", ["heuristic", "champion"])[0]
    page = visit(seed=note(record, "seed"), white="heuristic", pink="greedy")
    page.select_option("#pace", "Fastest")
    requests.clear()
    drop(page, "<b>mine.safetensors", shipped("duel-champion"))
    expect(page.locator("#pink")).to_have_value("<b>mine")
    await_end(page)
    assert saved(page).read_text() == record.replace('"champion"', '"<b>mine"')

    # A model brings its game, and never takes a built-in player's name.
    drop(page, "Greedy.safetensors", shipped("solo-champion"))
    expect(page.locator("#white")).to_have_value("Greedy-2")
    expect(page.locator("#game")).to_have_value("solo")
    assert not requests


def test_a_model_of_planes_plays_as_in_the_program(visit, tmp_path):
    model = tmp_path / "planes.safetensors"
    Model.untrained("duel-grid").save(model)
    record = programs_games(tmp_path / "games", "duel", ["heuristic", f"planes={model}"])[0]
    page = visit(seed=note(record, "seed"), white="heuristic", pink="greedy")
    page.select_option("#pace", "Fastest")
    drop(page, model.name, model.read_bytes())
    expect(page.locator("#pink")).to_have_value("planes")
    await_end(page)
    assert saved(page).read_text() == record


def test_bad_files_and_seeds_are_refused_and_the_game_stays(visit, tmp_path):
    page = visit(seed=5, pink="greedy")
    model = shipped("solo-champion")
    for name, contents, cause in [
        ("empty", b"", "not a snake-arena model"),
        ("notes.txt", b"no model at all", "not a snake-arena model"),
        ("cut", model[:-9], "damaged"),
        ("changed", model[:-4] + bytes([model[-4] ^ 1]) + model[-3:], "checksum"),
        ("newer", model.replace(b'format\\":1', b'format\\":9'), "needs a newer snake-arena"),
    ]:
        drop(page, name, contents)
        expect(page.locator("#notice")).to_contain_text(re.compile(f"{name}: .*{cause}"))
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(64_000_001)
    page.set_input_files("#file", tmp_path / "huge")
    expect(page.locator("#notice")).to_contain_text("huge: it is larger than 64 MB")
    page.fill("#seed", "-1")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("the seed must be a whole number")
    assert page.url.endswith("#game=duel&seed=5&white=you&pink=greedy")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#banner")).to_contain_text("You ran into the wall.")
