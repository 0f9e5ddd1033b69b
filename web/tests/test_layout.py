"""The board and its controls share one screen."""

from itertools import combinations

import pytest
from playwright.sync_api import expect
from visitor import phone

PARTS = ["#game", "#pace", "#players", "#board", "#status", "#timeline", "#mind", "#pad"]


def overlap(a, b):
    return all(
        min(a[start] + a[size], b[start] + b[size]) - max(a[start], b[start]) > 1
        for start, size in [("x", "width"), ("y", "height")]
    )


@pytest.mark.parametrize(
    "link",
    [
        {"game": "duel"},
        {"game": "solo"},
        {"game": "battlesnake", "blue": "greedy", "yellow": "greedy"},
    ],
    ids=lambda link: link["game"],
)
def test_the_board_and_its_controls_fit_a_small_phone(visit, link):
    page = visit(phone(360, 560), pink="greedy", **link)
    for is_thinking in [False, True]:
        page.set_checked("#thinking", is_thinking)
        expect(page.locator("#compass .best").first).to_be_visible(visible=is_thinking)
        for width, height in [(360, 560), (320, 568), (667, 320), (568, 320), (844, 390)]:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate("[document.documentElement.scrollWidth, scrollY]") == [width, 0]
            boxes = {part: page.locator(part).bounding_box() for part in PARTS}
            for part, box in boxes.items():
                assert 0 <= box["x"] <= width - box["width"], (part, width)
                assert 0 <= box["y"] <= height - box["height"], (part, width)
            assert not [(a, b) for a, b in combinations(PARTS, 2) if overlap(boxes[a], boxes[b])]
            assert boxes["#board"]["height"] >= 190, width
            arrow = page.locator("#pad [value='0']").bounding_box()
            assert min(arrow["width"], arrow["height"]) >= 40, width
