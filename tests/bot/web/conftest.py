import asyncio
import os
import shutil
import threading
from pathlib import Path

import pytest
from aiohttp.test_utils import TestServer
from playwright.sync_api import sync_playwright

from bot.web import create_app
from kb import KnowledgeBase

_QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def serve():
    """Starts the app around a search function, on a loop of its own, and returns its address."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    servers = []

    def start(search, **options):
        servers.append(TestServer(create_app(search, **options)))
        asyncio.run_coroutine_threadsafe(servers[-1].start_server(), loop).result()
        return f"http://127.0.0.1:{servers[-1].port}"

    yield start
    for server in servers:
        asyncio.run_coroutine_threadsafe(server.close(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def base(db):
    with KnowledgeBase(db) as opened:
        yield opened


@pytest.fixture
def site(serve, base):
    return serve(base.search)


# Not for the session: Playwright keeps an event loop running, which async tests could not share.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(path).exists() and not os.environ.get("CI"):
            pytest.skip("no browser: install chromium, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path, args=_QUIET_BROWSER)


@pytest.fixture
def page(browser):
    """Fails its test on a script error, or on anything that the security policy had to block."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page = context.new_page()
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    yield page
    context.close()
    assert problems == []
