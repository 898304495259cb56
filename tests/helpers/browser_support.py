"""Headless Chromium, and pages that fail a test on a console error or a request that leaves them."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import unavailable

MARKUP = '</script><img src=x onerror="document.title=1"><a href="x">{{ 7 * 7 }} Đà 缓存'


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        unavailable("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens a file, and returns the page, or the frame in it, once that is drawn."""
    trouble, opened = [], []

    def open_file(path, suffix="", **options):
        page, address = browser.new_page(**{"reduced_motion": "reduce"} | options), Path(path).as_uri()
        opened.append(page)
        page.on("request", lambda request: request.url.startswith((address, "data:")) or trouble.append(request.url))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.goto(address + suffix)
        shown = page.frames[-1] if len(page.frames) > 1 else page
        shown.wait_for_selector("body[data-ready]", state="attached")
        return shown

    yield open_file
    for page in opened:
        page.close()
    assert trouble == []
