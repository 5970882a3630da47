"""A page object for the studio in a headless browser."""

import base64
import os
import re
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import gtr_ctrl
from gtr_ctrl.formats.registry import read_data
from tests.support.studio_client import StudioClient

# Set it to "firefox" to test in the installed Firefox, which Playwright drives through WebDriver BiDi.
BROWSER_NAME = os.environ.get("GTR_CTRL_TEST_BROWSER", "chromium")
_EXECUTABLE_NAMES = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox", "firefox-esr"),
}
BROWSER_PATH = next(filter(None, map(shutil.which, _EXECUTABLE_NAMES[BROWSER_NAME])), None)
_CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--mute-audio",
]
LAPTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": BROWSER_NAME == "chromium"}
TIMEOUT_MS = 60_000
_DRAG_STEP_COUNT = 8


@contextmanager
def launch_browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if BROWSER_NAME == "firefox":
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=BROWSER_PATH)
        else:
            yield playwright.chromium.launch(executable_path=BROWSER_PATH, args=_CHROMIUM_FLAGS)


class RestartableStudio(StudioClient):
    @contextmanager
    def stopped(self):
        self.kill_server()
        try:
            yield
        finally:
            self.start_server()


class StudioPage:
    """One browser tab. `errors` collects script errors, unexpected dialogs and requests to other hosts."""

    def __init__(self, context, server, errors):
        self.server, self.errors = server, errors
        self.page = page = context.new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("console", self._record_console_error)
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        page.on("dialog", self._handle_dialog)
        page.on(
            "request", lambda request: re.match(r"data:|.*://127.0.0.1:", request.url) or errors.append(request.url)
        )

    def _record_console_error(self, message):
        # The browser also logs each failed API request, which the page itself must report.
        if message.type == "error" and "/api/" not in message.location["url"]:
            self.errors.append(f"{message.text} ({message.location['url']})")

    def _handle_dialog(self, dialog):
        if dialog.type != "beforeunload":
            self.errors.append(dialog.message)
        dialog.accept()

    def open_tab(self):
        return StudioPage(self.page.context, self.server, self.errors)

    def open_url(self, song_id=None):
        """Load the library screen, or a song."""
        self.page.goto(self.server.url + (f"&song={song_id}" if song_id else ""))
        self.wait_until_idle()

    def reload(self):
        self.page.reload()
        self.wait_until_idle()

    def import_song(self, song, name="song"):
        """Add a Score or a file to the library through the API, and return its ID."""
        if isinstance(song, Path):
            data, name = song.read_bytes(), song.name
        else:
            data, name = gtr_ctrl.dumps(song, "gp")[0], f"{name}.gp"
        body = {"file": base64.b64encode(data).decode(), "name": name}
        return self.server.request_library("/songs/import", body)["id"]

    def open_song(self, song, name="song"):
        song_id = self.import_song(song, name)
        self.open_url(song_id)
        return song_id

    def open_from_library(self, song_id):
        if self.get_button("Songs").is_visible():
            self.get_button("Songs").click()
        self.page.click(f"[data-song-id='{song_id}'] a")
        self.wait_until_idle()

    def drop_file(self, name, data, padding_bytes=0):
        script = """([name, base64, paddingBytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.fromBase64(base64), new Uint8Array(paddingBytes)], name));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
        }"""
        self.page.evaluate(script, [name, base64.b64encode(data).decode(), padding_bytes])

    @contextmanager
    def hold_request(self, path_glob):
        """Delay the next request to a library route until the block ends."""
        routes = []
        self.page.route(f"**/api/library/{path_glob}", lambda route: routes.append(route), times=1)
        yield
        self.wait_until(lambda: routes)
        routes[0].continue_()

    def wait_until(self, predicate):
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not predicate():
            assert time.monotonic() < deadline, f"the predicate is still false after {TIMEOUT_MS} ms"
            self.page.wait_for_timeout(20)

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def show_view(self, name):
        self.page.locator("#panes").get_by_role("button", name=name).click()

    def read_state(self, key):
        """Return a value of the page's store."""
        script = "async key => JSON.parse(JSON.stringify((await import('./core/store.js')).state[key]))"
        return self.page.evaluate(script, key)

    def wait_until_idle(self):
        """Wait until the page has loaded and its queue of writes is empty."""
        self.page.wait_for_selector("body:not([data-screen=loading])", state="attached")
        self.page.evaluate("async () => (await import('./core/song_session.js')).waitUntilIdle()")

    def wait_for_tasks(self):
        self.wait_until_idle()
        self.page.wait_for_selector("#tasks:empty", state="attached")
        self.wait_until_idle()

    def read_version_id(self):
        """Return the ID of the version on screen, after all pending writes."""
        self.wait_until_idle()
        return self.read_state("shown")["version"]["id"]

    def wait_until_drawn(self):
        self.page.wait_for_selector(f"#score-view[data-version='{self.read_version_id()}']")

    def type_frets(self, keys):
        """Type at the editor's cursor, which is shown first if necessary. Return the ID of the resulting version."""
        self.wait_until_drawn()
        self.page.focus("#score-view")
        if not self.read_state("cursor"):
            self.page.keyboard.press("Enter")
        self.page.keyboard.type(keys)
        return self.read_version_id()

    def load_shown_score(self):
        return read_data(self.server.request_library(f"/versions/{self.read_version_id()}/score")).score

    def fill_form(self, action, **values_by_label):
        """Choose an action by its label, and fill text fields. An underscore in a label stands for a space."""
        form = self.page.locator("#request-form")
        if not form.is_visible():
            self.page.click("#open-panel")
        form.get_by_role("radio", name=action).check()
        for label, value in values_by_label.items():
            field = form.get_by_label(label.replace("_", " "), exact=True)
            field.evaluate("field => field.closest('details')?.setAttribute('open', '')")
            field.press("ControlOrMeta+a")
            self.page.keyboard.press("Backspace")  # in Firefox, `fill` would dispatch no change event
            self.page.keyboard.type(str(value))
            field.blur()

    def make_takes(self, action, **values_by_label):
        """Submit the request form, and wait until its job has ended."""
        self.fill_form(action, **values_by_label)
        self.page.click("#submit-button")
        self.wait_for_tasks()

    def drag_touch(self, start, end, hold_ms=0):
        """Drag one finger between two points of the viewport. It needs Chromium."""
        session = self.page.context.new_cdp_session(self.page)

        def dispatch_touch(event_type, *points):
            touch_points = [{"x": x, "y": y} for x, y in points]
            session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points})

        dispatch_touch("touchStart", start)
        self.page.wait_for_timeout(hold_ms)
        for step in range(1, _DRAG_STEP_COUNT + 1):
            point = [a + (b - a) * step / _DRAG_STEP_COUNT for a, b in zip(start, end, strict=True)]
            dispatch_touch("touchMove", point)
        dispatch_touch("touchEnd")
        session.detach()
