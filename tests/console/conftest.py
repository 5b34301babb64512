import pytest

from dreaming.runtime import Runtime
from dreaming.settings import Settings
from tests.console.site import ADMIN, Scene, Site
from tests.support.servers import program

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    first = Runtime.open(Settings(home=tmp_path_factory.mktemp("console")))
    site = Site(first)
    yield site
    site.close()
    first.store.close()


@pytest.fixture
def scene(open_memory, model):
    return Scene(open_memory(admin_token=ADMIN, policy="review"), model)


@pytest.fixture
def site(server, scene):
    server.serve(scene.runtime)
    return server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def open_page(browser, site):
    """Signs in, by keyboard, in a browser of its own. A script error or a request elsewhere fails the test."""
    contexts, faults = [], []

    def open_(token=ADMIN, path="/", **options):
        contexts.append(browser.new_context(base_url=site.url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message))
        page.on("request", lambda request: request.url.startswith(site.url) or faults.append(request.url))
        page.goto(path)
        page.wait_for_selector("#token:focus")
        page.keyboard.insert_text(token)
        page.keyboard.press("Enter")
        page.wait_for_selector("#app")
        page.wait_for_load_state()
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults
