"""A seeded random walk through the studio in two browser tabs, which checks that nothing kept is ever lost."""

import json
import random
from collections import Counter

from gtr_ctrl.formats.registry import read_data
from tests.support.builders import make_band_song

SONG_COUNT = 3
# The relative frequency of each action, by method name.
ACTION_WEIGHTS = {
    "type_fret": 22,
    "request_takes": 12,
    "review_takes": 16,
    "press_undo": 12,
    "press_redo": 6,
    "restore_from_history": 6,
    "switch_song": 10,
    "delete_and_restore": 3,
    "reload_tab": 8,
    "kill_while_typing": 3,
    "kill_while_generating": 2,
}


class StudioWalk:
    """Each action checks its own result. `verify_library` checks all that any tab has shown as kept."""

    def __init__(self, tab, seed):
        self.rng = random.Random(seed)
        self.server = tab.server
        self.tabs = [tab, tab.open_tab()]
        self.song_ids = [tab.import_song(make_band_song(index, 4), f"Walk {index}") for index in range(SONG_COUNT)]
        self.kept_scores = {}  # by song ID and version ID, as they were when a tab first showed them
        self.batches = set()  # pairs of a song ID and a batch ID
        self.action_counts = Counter()
        for each_tab in self.tabs:
            each_tab.open_url(self.song_ids[0])
            self._record_state(each_tab)

    def run_actions(self, action_count):
        for name in self.rng.choices([*ACTION_WEIGHTS], [*ACTION_WEIGHTS.values()], k=action_count):
            tab, other_tab = self.rng.sample(self.tabs, 2)
            other_song_id = other_tab.read_state("song")["id"]
            getattr(self, name)(tab)
            self.action_counts[name] += 1
            self._record_state(tab)
            assert other_tab.read_state("song")["id"] == other_song_id, f"{name} changed the other tab's song"
            assert tab.errors == [], tab.errors
        self.verify_library()

    def _load_score(self, version_id):
        return read_data(self.server.request_library(f"/versions/{version_id}/score")).score

    def _record_state(self, tab):
        tab.wait_for_tasks()
        song = tab.read_state("song")
        assert song["id"] in tab.page.url
        key = (song["id"], song["version"]["id"])
        if key not in self.kept_scores:
            self.kept_scores[key] = self._load_score(song["version"]["id"])
        if song["batch"]:
            self.batches.add((song["id"], song["batch"]["id"]))
        tab.page.evaluate("document.querySelectorAll('.notice [aria-label=Dismiss]').forEach(button => button.click())")

    def verify_library(self):
        reachable_versions, reachable_batches = set(), set()
        for song_id in {song_id for song_id, _ in self.kept_scores}:
            steps = self.server.request_library(f"/songs/{song_id}/history?limit=10000")["steps"]
            batches = self.server.request_library(f"/songs/{song_id}/batches")["batches"]
            reachable_versions |= {(song_id, step["version"]) for step in steps}
            reachable_batches |= {(song_id, batch["id"]) for batch in batches}
        assert self.kept_scores.keys() - reachable_versions == set()
        assert self.batches - reachable_batches == set()
        for (_, version_id), score in self.kept_scores.items():
            assert self._load_score(version_id) == score, f"version {version_id} has changed"

    def _is_current(self, tab):
        """Return whether the tab has seen its song's latest step. If not, the server refuses a move in the history."""
        song = tab.read_state("song")
        return song["step"] == self.server.request_library(f"/songs/{song['id']}")["step"]

    def _assert_fret_at_cursor(self, tab, fret):
        score, cursor = tab.load_shown_score(), tab.read_state("cursor")
        beat = score.tracks[cursor["track"] - 1].bars[cursor["bar"] - 1].voices[0][cursor["beat"] - 1]
        assert (cursor["string"], fret) in [(note.string, note.fret) for note in beat.notes]

    def _move_cursor(self, tab):
        tab.type_frets("")
        tab.page.keyboard.press(self.rng.choice(["Home", "End"]))
        tab.wait_until_idle()

    def type_fret(self, tab):
        self._move_cursor(tab)
        fret = self.rng.randrange(10)
        tab.type_frets(str(fret))
        self._assert_fret_at_cursor(tab, fret)

    def request_takes(self, tab):
        seed, bar_number = self.rng.randrange(10**6), self.rng.randint(1, 4)
        if self.rng.random() < 0.3:
            tab.make_takes("Continue", Bars=1, Takes=2, Seed=seed)
        else:
            tab.make_takes("Rewrite", From_bar=bar_number, To_bar=bar_number, Takes=2, Seed=seed)
        assert tab.page.locator(".form-error").count() == 0

    def review_takes(self, tab):
        if not tab.read_state("song")["batch"]:
            self.request_takes(tab)
            return
        tab.get_button(f"Take {self.rng.randint(1, 2)}").click()
        choice = self.rng.choice(["Keep", "Keep", "Discard", "Original", "More takes"])
        visible_id, is_current = tab.read_version_id(), self._is_current(tab)
        song = tab.read_state("song")
        if not song["batch"]:  # the tab has caught up with the other one, which closed the batch
            assert not self.server.request_library(f"/songs/{song['id']}")["batch"]
            return
        tab.get_button(choice).click()
        if choice == "Keep" and is_current:
            tab.wait_until_idle()
            assert tab.read_state("song")["version"]["id"] == visible_id

    def press_undo(self, tab):
        tab.page.locator("#score-view").press("Control+z")

    def press_redo(self, tab):
        tab.page.locator("#score-view").press("Control+Shift+z")

    def restore_from_history(self, tab):
        is_current = self._is_current(tab)
        tab.get_button("History").click()
        tab.page.wait_for_selector("#history-dialog[open]")
        rows = tab.page.locator(".history-list li")
        row = rows.nth(self.rng.randrange(rows.count()))
        ((kind, expected_id),) = json.loads(row.get_attribute("data-target")).items()
        row.get_by_role("button").click()
        tab.wait_until_idle()
        assert not is_current or tab.read_state("song")[kind]["id"] == expected_id

    def switch_song(self, tab):
        tab.open_from_library(self.rng.choice(self.song_ids))

    def delete_and_restore(self, tab):
        song_id = tab.read_state("song")["id"]
        tab.get_button("Song menu").click()
        tab.get_button("Delete").click()
        tab.page.locator(".notice", has_text="to the trash").get_by_role("button", name="Restore").click()
        tab.open_from_library(song_id)
        tab.wait_until_drawn()
        assert tab.page.locator(".score-row").count()

    def reload_tab(self, tab):
        song_id = tab.read_state("song")["id"]
        tab.reload()
        assert tab.read_state("song")["id"] == song_id
        assert self._is_current(tab)

    def kill_while_typing(self, tab):
        """The kill races with a keystroke's request, which the page must repeat if it was lost."""
        self._move_cursor(tab)
        fret = self.rng.randrange(10)
        is_typed_first = self.rng.random() < 0.5
        if is_typed_first:
            tab.page.keyboard.type(str(fret))
        with self.server.stopped():
            if not is_typed_first:
                tab.page.keyboard.type(str(fret))
        self._assert_fret_at_cursor(tab, fret)
        self.verify_library()

    def kill_while_generating(self, tab):
        tab.fill_form("Continue", Bars=64, Takes=2)
        with tab.page.expect_response("**/takes"):
            tab.page.click("#submit-button")
        with self.server.stopped():
            tab.page.wait_for_selector(".form-error")
        self.verify_library()
