"""What a visitor does on the page, and what the program says of it."""

import json
import os
import re
import subprocess
from pathlib import Path

from playwright.sync_api import expect

SITE = Path(os.environ["SNAKE_WEB"])
PROGRAM = os.environ.get("SNAKE_ARENA", "snake-arena")
KEYS = ["ArrowDown", "d", "ArrowLeft", "w", "c", "e", "q", "z"]
DOWN, RIGHT, LEFT, UP = range(4)
OFFSETS = [(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, -1), (-1, 1)]


def phone(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


PHONE = phone(390, 720)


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


def shipped(name):
    return (SITE / f"models/{name}.safetensors").read_bytes()


def models_in(requests):
    return [Path(one.url).stem for one in requests if one.url.endswith(".safetensors")]


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return Path(download.value.path())


def await_moves(page, count):
    expect(page.locator("#seek")).to_have_value(str(count))


def await_end(page):
    expect(page.locator("#again")).to_be_visible()


def await_ready(page):
    expect(page.locator("#arena")).to_have_attribute("aria-busy", "false")


def settle(page):
    """Waits until the page has dealt with all input so far."""
    page.evaluate("work")


def stop_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def tick(page):
    """Lets a stopped clock make one move."""
    settle(page)
    page.clock.fast_forward(10_000)
    settle(page)


def tap(page, move):
    box = page.locator(f"#pad [value='{move}']").bounding_box()
    page.touchscreen.tap(box["x"] + 20, box["y"] + 20)


def swipe(page, move):
    box, (dx, dy) = page.locator("#board").bounding_box(), OFFSETS[move]
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    touch = page.context.new_cdp_session(page)
    for kind, reach in [("Start", 0), ("Move", 30), ("Move", 60), ("End", None)]:
        points = [] if reach is None else [{"x": x + reach * dx, "y": y + reach * dy}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    touch.detach()


def drop(page, name, contents):
    script = """([name, hex]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(hex.match(/../g) ?? [], (byte) => parseInt(byte, 16))], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""  # noqa: E501
    page.evaluate(script, [name, contents.hex()])
