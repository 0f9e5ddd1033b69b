"""Downloads, and a visitor's own models."""

import re

import pytest
from playwright.sync_api import expect
from visitor import await_moves, await_ready, drop, models_in, shipped


def stall(page, pattern):
    page.route(pattern, lambda route: None, times=1)


@pytest.mark.parametrize(
    ("link", "seat"),
    [
        ({"game": "duel", "white": "heuristic"}, "pink"),
        ({"game": "solo"}, "white"),
        ({"game": "battlesnake-royale", "blue": "greedy"}, "pink"),
    ],
)
def test_a_link_with_an_own_model_keeps_its_game_and_asks_for_the_file(visit, tmp_path, link, seat):
    kind = link["game"].split("-")[0]
    model = tmp_path / "best.safetensors"
    model.write_bytes(shipped(f"{kind}-grandmaster"))
    page = visit(seed=77, **{seat: "greedy"}, **link)
    page.set_input_files("#file", model)
    expect(page.locator(f"#{seat}")).to_have_value("best")
    address = page.url
    assert f"game={link['game']}&seed=77&" in address

    page.reload()
    expect(page.locator("#banner")).to_contain_text("Open “best”")
    expect(page.locator("#main")).to_be_disabled()
    assert page.url == address

    other = "duel" if kind == "solo" else "solo"
    drop(page, "other.safetensors", shipped(f"{other}-champion"))
    expect(page.locator("#notice")).to_contain_text(f"other.safetensors: it plays {other}, but")
    with page.expect_file_chooser() as chooser:
        page.click("#supply")
    chooser.value.set_files(model)
    await_ready(page)
    assert page.url == address


def test_an_opened_model_says_what_it_is(visit):
    page = visit(pink="greedy")
    drop(page, "mine.safetensors", shipped("duel-master"))
    expect(page.locator("#notice p")).to_have_text(
        "Opened mine.safetensors: a model for duel that sees board-v1, "
        "with 200,015,872 steps of ppo. It plays pink."
    )


def test_a_stalled_download_gives_way_to_another_bot(visit):
    page = visit(pink="greedy", seed=3)
    stall(page, "**/duel-master.safetensors")
    page.select_option("#pink", "master")
    expect(page.locator("#banner")).to_contain_text("Loading master…")
    with page.expect_event("requestfailed"):
        page.select_option("#pink", "champion")
    expect(page.locator("#banner")).to_contain_text("You are white")
    assert page.url.endswith("seed=3&white=you&pink=champion")


@pytest.mark.parametrize(
    ("answer", "news"),
    [
        (lambda route: None, "Loading champion…"),
        (lambda route: route.abort(), "champion could not be downloaded"),
        (lambda route: route.fulfill(status=404), "HTTP 404"),
        (lambda route: route.fulfill(body="<p>Log in</p>"), "not a snake-arena model"),
    ],
)
def test_a_stalled_or_failed_download_can_be_tried_again(visit, requests, answer, news):
    page = visit(pink="greedy")
    page.route("**/*.safetensors", answer, times=1)
    with page.expect_request("**/*.safetensors"):
        page.select_option("#pink", "champion")
    expect(page.locator("#banner")).to_contain_text(news)
    page.click("#retry")
    expect(page.locator("#banner")).to_contain_text("You are white")
    expect(page).to_have_url(re.compile("pink=champion"))
    assert models_in(requests) == ["duel-champion"] * 2


def test_a_game_goes_on_while_its_thinker_is_stalled(visit):
    page = visit(game="solo")
    page.select_option("#pace", "Turn by turn")
    stall(page, "**/*.safetensors")
    page.check("#thinking")
    expect(page.locator("#thinker")).to_contain_text("Loading grandmaster…")
    page.keyboard.press("ArrowDown")
    await_moves(page, 1)
    page.click("#rethink")
    expect(page.locator("#thinker")).to_have_text("grandmaster on the move")


def test_a_stalled_engine_can_be_tried_again(visit):
    page = visit(pink="greedy")
    stall(page.context, "**/*.wasm")
    with page.context.expect_event("request", lambda request: request.url.endswith(".wasm")):
        page.reload()
    page.click("#retry")
    expect(page.locator("#banner")).to_contain_text("You are white")
