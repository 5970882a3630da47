"""These tests share one loaded page for each device, without audio, because loading would be most of their time."""

import pytest

from tests.support.studio_page import LAPTOP, PHONE, StudioPage

# The player waits for its sound font indefinitely, so it starts no worker and no playhead scrolls the score.
_DISABLE_PLAYER = """{
    const { fetch } = window;
    window.fetch = (url, options) => (String(url).endsWith(".sf2") ? new Promise(() => {}) : fetch(url, options));
}"""
# Two digits are then one fret, however slowly the test runs.
_FREEZE_EVENT_TIME = "Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 })"


def provide_loaded_page(browser, server, device):
    with browser.new_context(**device) as context:
        context.add_init_script(_DISABLE_PLAYER)
        context.add_init_script(_FREEZE_EVENT_TIME)
        studio = StudioPage(context, server, [])
        studio.open_url()
        yield studio


def provide_checked_page(studio):
    studio.errors.clear()
    yield studio
    assert studio.errors == []


@pytest.fixture(scope="package")
def shared_laptop(browser, studio_server):
    yield from provide_loaded_page(browser, studio_server, LAPTOP)


@pytest.fixture(scope="package")
def shared_phone(browser, studio_server):
    yield from provide_loaded_page(browser, studio_server, PHONE)


@pytest.fixture
def laptop(shared_laptop):
    yield from provide_checked_page(shared_laptop)


@pytest.fixture
def phone(shared_phone):
    yield from provide_checked_page(shared_phone)
