"""A browser, and a server for the built page.

SNAKE_WEB names a folder that scripts/build-web.sh has built, and SNAKE_ARENA the program.
"""

import functools
import http.server
import shutil
import threading
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from visitor import SITE, await_ready

expect.set_options(timeout=60_000)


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
        await_ready(page)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not errors
