"""One browser, one server and one library serve all the browser tests of a process."""

import pytest

from gtr_ctrl.studio.assets import has_vendor_assets
from tests.support.studio_page import (
    BROWSER_NAME,
    BROWSER_PATH,
    LAPTOP,
    PHONE,
    TIMEOUT_MS,
    RestartableStudio,
    StudioPage,
    launch_browser,
)

pytest.importorskip("playwright.sync_api").expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="package")
def browser():
    if not (BROWSER_PATH and has_vendor_assets()):
        pytest.skip(f"it needs {BROWSER_NAME} and npm")
    with launch_browser() as launched_browser:
        yield launched_browser


@pytest.fixture(scope="package")
def studio_server(browser):
    with RestartableStudio() as server:
        yield server


def provide_page(browser, server, device):
    errors = []
    with browser.new_context(**device) as context:
        yield StudioPage(context, server, errors)
    assert errors == []


@pytest.fixture
def laptop(browser, studio_server):
    yield from provide_page(browser, studio_server, LAPTOP)


@pytest.fixture
def phone(browser, studio_server):
    yield from provide_page(browser, studio_server, PHONE)
