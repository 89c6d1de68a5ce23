from functools import cache

import pytest
from pages import Editor, program
from playwright.sync_api import expect, sync_playwright
from servers import serving


@pytest.fixture(scope="session")
def server():
    """The demo model, with no flags."""
    with serving() as running:
        yield running


@pytest.fixture(scope="module")
def launched():
    """Gives a browser by its name. Firefox is the system's own, driven through WebDriver BiDi."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:

        @cache
        def launch(name):
            if name == "firefox":
                return playwright.firefox.launch(channel="moz-firefox", executable_path=program(name, "firefox-esr"))
            return playwright.chromium.launch(executable_path=program(name, "chromium-browser", "google-chrome"))

        yield launch


@pytest.fixture
def editor(launched, request):
    name = getattr(request, "param", "chromium")
    options = {"permissions": ["clipboard-read", "clipboard-write"]} if name == "chromium" else {}
    with launched(name).new_context(viewport={"width": 1280, "height": 680}, **options) as context:
        yield (made := Editor(context.new_page()))
    assert not made.faults and all("http://127.0.0.1:" in each or each.startswith("data:") for each in made.asked)
