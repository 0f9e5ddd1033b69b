"""Plays the built page in Chromium, and holds it to the program.

SNAKE_WEB names a folder that scripts/build-web.sh has built, and SNAKE_ARENA the program.
"""

import functools
import gzip
import http.server
import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path
from urllib.parse import urlencode, urlparse

import pytest
from playwright.sync_api import expect, sync_playwright

from snake_arena import Model

SITE = Path(os.environ["SNAKE_WEB"])
PROGRAM = os.environ.get("SNAKE_ARENA", "snake-arena")
KEYS = ["ArrowDown", "d", "ArrowLeft", "w", "c", "e", "q", "z"]
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=60_000)


def program(*arguments):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def note(record, key):
    return json.loads(re.search(f"^{key} (.*)", record, re.MULTILINE)[1])


def events(record):
    return [line for line in record.splitlines() if line[0].isdigit()]


def moves(record):
    return [
        int(move) for word in " ".join(events(record)).split() if word.isdigit() for move in word
    ]


def programs_games(folder, game, names, games=2):
    """The records of `eval` in which the first player is white."""
    opponent = ["--vs", names[1]] if game == "duel" else []
    program("eval", names[0], *opponent, "--game", game, "--games", games, "--records", folder)
    records = [path.read_text() for path in sorted(folder.glob("*.snake"))]
    return [record for record in records if note(record, "players")[0] == names[0]]


@pytest.fixture(scope="session")
def address():
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=SITE)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def requests():
    return []


@pytest.fixture
def visit(browser, address, requests):
    errors = []

    def visit(device=None, **link):
        context = browser.new_context(**device or {})
        context.set_default_timeout(120_000)
        context.on("request", lambda request: requests.append(request))
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{address}#{urlencode(link)}")
        expect(page.locator("#progress")).not_to_be_empty()
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not errors


@pytest.fixture(scope="session")
def game_with_diagonals(tmp_path_factory):
    records = programs_games(tmp_path_factory.mktemp("games"), "duel", ["heuristic", "greedy"], 200)
    return min((record for record in records if {4, 5, 6, 7} <= set(moves(record))), key=len)


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return Path(download.value.path())


def await_moves(page, count):
    expect(page.locator("#seek")).to_have_value(str(count))


def await_end(page):
    expect(page.locator("#main")).to_have_text("Play again")


def drop(page, name, contents):
    script = """([name, hex]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(hex.match(/../g) ?? [], (byte) => parseInt(byte, 16))], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""  # noqa: E501
    page.evaluate(script, [name, contents.hex()])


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
    touch = page.context.new_cdp_session(page)
    offsets = [(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, -1), (-1, 1)]

    def swipe(dx, dy):
        for kind, reach in [("Start", 0), ("Move", 30), ("Move", 60), ("End", None)]:
            points = [] if reach is None else [{"x": 195 + reach * dx, "y": 250 + reach * dy}]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    counts = [0] * 8
    for made, move in enumerate(moves(game_with_diagonals), 1):
        counts[move] += 1
        if counts[move] == 2:
            swipe(*offsets[move])
        else:
            page.touchscreen.tap(boxes[move]["x"] + 20, boxes[move]["y"] + 20)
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
    listed = re.findall(r"^(\S+) +((?:duel|solo)(?:, \w+)*)  ", program("agents"), re.MULTILINE)
    for game in ["duel", "solo"]:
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
    expect(page.locator("#outlook")).to_have_text(re.compile(r"White to win: \d+%"))
    shown = re.findall(r"(.) (\d+)%", page.inner_text("#compass"))
    assert [arrow for arrow, _ in shown] == ["↑", "←"]
    assert sum(int(chance) for _, chance in shown) == 100
    favourite = page.inner_text("#compass .best")[0]

    page.select_option("#pace", "Turn by turn")
    page.select_option("#white", "master")
    page.click("text=One round")
    assert "↓→←↑"[moves(saved(page).read_text())[0]] == favourite


def test_a_dropped_model_plays_and_stays_on_this_computer(visit, tmp_path, requests):
    record = programs_games(tmp_path, "duel", ["heuristic", "champion"])[0]
    page = visit(seed=note(record, "seed"), white="heuristic", pink="greedy")
    page.select_option("#pace", "Fastest")
    requests.clear()
    drop(page, "<b>mine.safetensors", (SITE / "models/duel-champion.safetensors").read_bytes())
    expect(page.locator("#pink")).to_have_value("<b>mine")
    await_end(page)
    assert saved(page).read_text() == record.replace('"champion"', '"<b>mine"')

    # A model brings its game, and never takes a built-in player's name.
    drop(page, "greedy.safetensors", (SITE / "models/solo-champion.safetensors").read_bytes())
    expect(page.locator("#white")).to_have_value("greedy-2")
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
    model = (SITE / "models/solo-champion.safetensors").read_bytes()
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


def test_a_failed_download_can_be_tried_again(visit):
    page = visit(pink="greedy")
    page.route("**/*.safetensors", lambda route: route.abort(), times=1)
    page.select_option("#pink", "champion")
    expect(page.locator("#notice")).to_contain_text("champion could not be downloaded")
    expect(page.locator("#pink")).to_have_value("greedy")
    page.select_option("#pink", "champion")
    expect(page).to_have_url(re.compile("pink=champion"))
    expect(page.locator("#notice")).to_be_hidden()
