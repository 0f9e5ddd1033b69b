"""Battlesnake on the page: played, watched, and opened from a file."""

import json
import re

import pytest
from playwright.sync_api import expect
from visitor import await_end, await_moves, await_ready, drop, models_in, program, saved, shipped

SEATS = ["white", "pink", "blue", "yellow"]
ARROWS = {"down": "↓", "right": "→", "left": "←", "up": "↑"}
HTML = "<img src=x onerror=alert(1)>"


def programs_game(folder, game, names):
    """The file of `eval` in which the players sit in this order."""
    rivals = [word for name in names[1:] for word in ["--vs", name]]
    program("eval", names[0], *rivals, "--game", game, "--games", len(names), "--records", folder)
    paths = folder.glob("*.snake")
    return next(path for path in paths if json.loads(path.read_text())["names"] == names)


@pytest.fixture(scope="module")
def official(tmp_path_factory):
    """A game of three in the official format, where a snake is named in HTML."""
    folder = tmp_path_factory.mktemp("official")
    record = programs_game(folder, "battlesnake", ["heuristic", "greedy", "random"])
    path = folder / "game.jsonl"
    program("replay", record, "--out", path)
    path.write_text(path.read_text().replace('"heuristic"', f'"{HTML}"'))
    return path


@pytest.mark.parametrize(
    ("game", "names"),
    [
        ("battlesnake", ["grandmaster", "heuristic", "greedy", "random"]),
        ("battlesnake-royale", ["greedy", "heuristic", "random"]),
        ("battlesnake-constrictor", ["grandmaster-search", "heuristic"]),
    ],
)
def test_a_seeded_game_between_bots_is_the_programs(visit, tmp_path, game, names):
    record = programs_game(tmp_path, game, names).read_text()
    seed = int(json.loads(record)["seed"], 16)
    page = visit(game=game, seed=seed, **dict(zip(SEATS, names, strict=False)))
    page.select_option("#pace", "Fastest")
    await_end(page)
    assert saved(page).read_text() == record


def test_a_person_goes_out_and_watches_the_rest(visit, requests):
    page = visit(game="solo", seed=1)
    page.select_option("#game", "Battlesnake")
    page.select_option("#snakes", "4 snakes")
    page.select_option("#pink", "random")
    page.select_option("#yellow", "greedy")
    page.select_option("#blue", "greedy")
    expect(page).to_have_url(re.compile("seed=1&white=you&pink=random&blue=greedy&yellow=greedy$"))
    assert "you" not in page.locator("#pink option").all_text_contents()
    page.select_option("#pace", "Fastest")
    # A coiled snake may start in any direction.
    page.keyboard.press("ArrowDown")
    expect(page.locator("#banner")).to_contain_text(
        re.compile("You are out.*You ran into the wall")
    )
    so_far = json.loads(program("replay", saved(page), "--json"))
    assert (so_far["is_finished"], so_far["snakes"][0]["out"]) == (False, so_far["rounds"])

    page.click("#watch")
    expect(page.locator("#banner h2")).to_have_text("You lose")
    record = saved(page)
    assert json.loads(record.read_text())["moves"][0] == "d"
    whole = json.loads(program("replay", record, "--json"))
    expect(page.locator("#banner")).to_contain_text(f"{whole['winner']} won on turn")
    assert models_in(requests) == []


def test_a_link_cannot_seat_two_people(visit):
    page = visit(game="battlesnake", pink="you")
    expect(page.locator("#notice")).to_contain_text("only one can be yours")


def test_search_runs_away_from_the_pages_thread(visit, requests):
    page = visit(game="battlesnake", **dict.fromkeys(SEATS, "grandmaster-search"))
    assert models_in(requests) == ["battlesnake-grandmaster"]
    page.add_init_script("delete window.WebAssembly")
    page.reload()
    await_ready(page)
    expect(page.locator("#seek")).not_to_have_value("0")
    page.click("text=Pause")
    expect(page.locator("#main")).to_have_text("Play")


def test_an_official_game_shows_the_programs_numbers_for_each_snake(visit, official):
    page = visit(game="solo")
    drop(page, official.name, official.read_bytes())
    expect(page.locator(".name")).to_have_text([HTML, "greedy", "random"])
    page.keyboard.press("ArrowRight")
    page.click("#forward")
    expect(page.locator("#progress")).to_have_text("turn 2")

    study = json.loads(
        program("replay", official, "--model", "grandmaster", "--round", 2, "--json")
    )
    assert len(study["position"]["snakes"]) == 3
    for snake in study["position"]["snakes"]:
        page.select_option("#subject", label=snake["name"])
        expect(page.locator("#thinker")).to_have_text(f"grandmaster on {snake['name']}'s move")
        shown = re.findall(r"(.) (\d+)%", page.inner_text("#compass"))
        assert {arrow: int(chance) for arrow, chance in shown} == pytest.approx(
            {ARROWS[way]: 100 * chance for way, chance in snake["moves"].items()}, abs=0.51
        )
        value = float(page.inner_text("#outlook").split()[-1])
        assert value == pytest.approx(snake["value"], abs=0.006)
        expect(page.locator("#compass .played")).to_contain_text(ARROWS[snake["played"]])

    drop(page, "mine.safetensors", shipped("battlesnake-grandmaster"))
    expect(page.locator("#thinker")).to_have_text("mine on random's move")
    await_moves(page, 2)

    page.select_option("#pace", "Fastest")
    expect(page.locator("#banner h2")).to_have_text(f"{study['winner']} wins")
    expect(page.locator("#thinker")).to_have_text("random is out")
    assert page.locator("img").count() == 0

    page.reload()
    expect(page.locator("#notice")).to_contain_text("To see game.jsonl, drop it on the page again")


def test_a_game_that_our_rules_lack_is_shown_without_numbers(visit, official):
    page = visit(game="solo")
    wrapped = official.read_text().replace('"name":"standard"', '"name":"wrapped"')
    drop(page, "wrapped.jsonl", wrapped.encode())
    expect(page.locator("#thinker")).to_contain_text(
        'cannot judge this turn: its ruleset "wrapped"'
    )
    page.click("#forward")
    await_moves(page, 1)


def test_a_bad_game_is_refused_by_name_and_cause(visit, official):
    page = visit(game="solo", seed=5)
    header, first, second, *_ = official.read_text().splitlines()
    nobody = json.loads(first)
    nobody["board"]["snakes"] = []
    for name, contents, cause in [
        ("empty.jsonl", "", "holds no game of Battlesnake"),
        ("duel.snake", "snake-arena record 3", "holds no game of Battlesnake"),
        ("binary.jsonl", "\0\1", "is not text"),
        ("cut.jsonl", f"{header}\n{first}\n{second[:99]}", "line 3: is no Battlesnake request"),
        ("mixed.txt", f"{second}\n{first}", "line 2: does not follow the turn before it"),
        ("wide.json", first.replace('"width":11', '"width":9999'), "`board.width`"),
        ("nobody.json", json.dumps(nobody), "has no snake in its first turn"),
    ]:
        drop(page, name, contents.encode())
        expect(page.locator("#notice")).to_contain_text(f"{name}: {cause}")
    assert page.url.endswith("#game=solo&seed=5&white=you")
    page.select_option("#pace", "Turn by turn")
    page.keyboard.press("ArrowDown")
    await_moves(page, 1)
