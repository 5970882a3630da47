"""A seeded random walk of two clients over the library's HTTP API, checked against a model of its documented behaviour.

The model imports nothing from the studio. It predicts every state, conflict and edited note; it takes from the server
only IDs, and the notes of takes when they are first acknowledged.
"""

import copy
import random
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import NamedTuple

import gtr_ctrl
from tests.support.builders import make_band_song
from tests.support.library_requests import import_song, reload_song, type_fret, write_song
from tests.support.studio_client import HttpError

_BAR_COUNT = 10  # more than one stored chunk
_ACTION_WEIGHTS = {
    "edit": 8,
    "takes": 4,
    "keep": 3,
    "discard": 1,
    "undo": 4,
    "redo": 2,
    "restore": 1,
    "reload": 3,
    "switch": 2,
    "update": 1,
}
_MAX_KILL_DELAY_SECONDS = {"edit": 0.03, "takes": 0.15}
_DEFAULT_MAX_KILL_DELAY_SECONDS = 0.012


class _Step(NamedTuple):
    parent: int | None
    version: int
    batch: int | None = None


@dataclass
class _SongModel:
    step: int
    attributes: dict
    step_ids: set = field(default_factory=set)
    batch_ids: set = field(default_factory=set)
    redo_steps: dict = field(default_factory=dict)


def _read_notes(score):
    """Return the fret at each (track index, bar index, onset, string)."""
    return {
        (track_index, bar_index, onset, note.string): note.fret
        for track_index, track in enumerate(score.tracks)
        for bar_index, bar in enumerate(track.bars)
        for onset, beat in bar.timed_beats()
        for note in beat.notes
    }


class LibraryWalk:
    """`studio` is a StudioClient with an empty library."""

    def __init__(self, studio, seed):
        self.studio, self.rng, self.counts = studio, random.Random(seed), Counter()
        self.songs, self.steps, self.take_ids, self.originals, self.notes = {}, {}, {}, {}, {}
        self.kill_delay = None
        for index in range(3):
            score = make_band_song(index, _BAR_COUNT)
            state = import_song(studio, score, f"Song {index}.gp")
            attributes = {"name": f"Song {index}", "starred": False, "trashed": False}
            self.songs[state["id"]] = _SongModel(state["step"], attributes, {state["step"]})
            self.steps[state["step"]] = _Step(None, state["version"]["id"])
            self.notes[state["version"]["id"]] = _read_notes(score)
        self.first_song_ids = list(self.songs)
        self.tabs = [state, state]  # the state that each client saw last

    def run(self, action_count, kill_count):
        """Return the count of each action and event."""
        names = self.rng.choices(list(_ACTION_WEIGHTS), list(_ACTION_WEIGHTS.values()), k=action_count)
        write_indices = [index for index, name in enumerate(names) if name not in ("reload", "switch")]
        kill_indices = set(self.rng.sample(write_indices, kill_count))
        for index, name in enumerate(names):
            tab_index, kill_fraction = self.rng.randrange(2), self.rng.random()
            max_delay = _MAX_KILL_DELAY_SECONDS.get(name, _DEFAULT_MAX_KILL_DELAY_SECONDS)
            self.kill_delay = kill_fraction * max_delay if index in kill_indices else None
            self.tabs[tab_index] = state = getattr(self, f"_run_{name}")(self.tabs[tab_index])
            self.counts[name] += 1
            self._check_state(state)
            if index in kill_indices:
                self._check_songs()
        self._check_songs()
        for version_id, expected in self.notes.items():
            assert self._download_notes(version_id) == expected, version_id
        return self.counts + Counter(versions=len(self.notes), batches=len(self.take_ids))

    def _send(self, request, on_lost_response=None):
        """Return the response or the conflict of `request`. After a kill that loses it, by default send it again."""

        def send_once():
            try:
                return request()
            except HttpError as error:
                assert error.status == 409, error
                return error.body["song"]

        if self.kill_delay is None:
            return send_once()
        timer = threading.Timer(self.kill_delay, self.studio.kill_server)
        timer.start()
        response = None
        with suppress(OSError, HTTPException, ValueError):
            response = send_once()
        timer.join()
        self.studio.start_server()
        self.counts.update(["kills"] if response else ["kills", "lost responses"])
        return response or (on_lost_response or send_once)()

    def _append_step(self, song, step_id, step):
        assert step_id not in self.steps
        self.steps[step_id] = step
        song.step_ids.add(step_id)
        song.step = song.redo_steps[step.parent] = step_id

    def _is_stale(self, tab):
        is_stale = self.songs[tab["id"]].step != tab["step"]
        self.counts["stale writes"] += is_stale
        return is_stale

    def _run_edit(self, tab):
        song, base = self.songs[tab["id"]], self.steps[tab["step"]]
        source_id = self.rng.choice([base.version, *self.take_ids.get(base.batch, ())])
        bar_index = self.rng.randrange(_BAR_COUNT)
        position = (0, bar_index, 0, 1)
        fret = self.rng.choice([fret for fret in range(10) if fret != self.notes[source_id].get(position)])
        state = self._send(lambda: type_fret(self.studio, tab, fret, bar_index + 1, version=source_id)["song"])
        parent_id = song.step
        if self._is_stale(tab) and state["step"] in self.steps:  # both clients made the same edit
            assert self.notes[state["version"]["id"]] == self.notes[source_id] | {position: fret}
            return state
        if self.steps[song.step].version != base.version:
            assert state["id"] not in self.songs and state["notice"]
            song = self.songs[state["id"]] = copy.deepcopy(song)
            song.attributes = {
                "name": f"{song.attributes['name']} (conflicted copy)",
                "starred": False,
                "trashed": False,
            }
            parent_id = tab["step"]
            self.counts["conflicted copies"] += 1
        else:
            assert state["id"] == tab["id"]
        self.notes[state["version"]["id"]] = self.notes[source_id] | {position: fret}
        self._append_step(song, state["step"], _Step(parent_id, state["version"]["id"]))
        return state

    def _run_takes(self, tab):
        song, base = self.songs[tab["id"]], self.steps[tab["step"]]
        action, options = self.rng.choice(
            [("transpose", {"semitones": self.rng.choice((-1, 1)), "bars": "2"})] * 3
            + [("rewrite", {"bars": "3", "tracks": [2], "takes": 2, "seed": self.rng.randrange(1000)})]
        )

        def find_committed_batch():
            batches = self.studio.request_library(f"/songs/{tab['id']}/batches")["batches"]
            new_batches = [batch for batch in batches if batch["id"] not in song.batch_ids]
            return {"song": reload_song(self.studio, tab), "batch": next(iter(new_batches), None)}

        event = self._send(lambda: self.studio.request_takes(action, tab, **options)[-1], find_committed_batch)
        if batch := event["batch"]:
            assert len(batch["takes"]) == options.get("takes", 1)
            assert batch["original"]["id"] == self.originals.get(base.batch, base.version)
            self.originals[batch["id"]] = batch["original"]["id"]
            self.take_ids[batch["id"]] = [take["version"]["id"] for take in batch["takes"]]
            self.notes |= {take_id: self._download_notes(take_id) for take_id in self.take_ids[batch["id"]]}
            song.batch_ids.add(batch["id"])
            if not self._is_stale(tab):
                self._append_step(song, event["song"]["step"], _Step(song.step, base.version, batch["id"]))
        return event["song"]

    def _switch_state(self, tab, route, version_id, batch_id=None, **fields):
        state = self._send(lambda: write_song(self.studio, tab, route, **fields))
        if not self._is_stale(tab) and self.steps[tab["step"]][1:] != (version_id, batch_id):
            self._append_step(self.songs[tab["id"]], state["step"], _Step(tab["step"], version_id, batch_id))
        return state

    def _run_keep(self, tab):
        base = self.steps[tab["step"]]
        version_id = self.rng.choice(self.take_ids.get(base.batch, [base.version]))
        return self._switch_state(tab, "keep", version_id, version=version_id)

    def _run_discard(self, tab):
        return self._switch_state(tab, "discard", self.steps[tab["step"]].version)

    def _run_restore(self, tab):
        step = self.steps[self.rng.choice(sorted(self.songs[tab["id"]].step_ids))]
        if step.batch:
            return self._switch_state(tab, "restore", self.steps[tab["step"]].version, step.batch, batch=step.batch)
        return self._switch_state(tab, "restore", step.version, version=step.version)

    def _run_undo(self, tab):
        song = self.songs[tab["id"]]
        if not self._is_stale(tab) and (parent_id := self.steps[song.step].parent):
            song.redo_steps[parent_id], song.step = song.step, parent_id
        return self._send(lambda: write_song(self.studio, tab, "undo"))

    def _run_redo(self, tab):
        song = self.songs[tab["id"]]
        if not self._is_stale(tab):
            song.step = song.redo_steps.get(song.step, song.step)
        return self._send(lambda: write_song(self.studio, tab, "redo"))

    def _run_reload(self, tab):
        return reload_song(self.studio, tab)

    def _run_switch(self, tab):
        return reload_song(self.studio, {"id": self.rng.choice(self.first_song_ids)})

    def _run_update(self, tab):
        flags = {name: self.rng.random() < 0.5 for name in ("starred", "trashed")}
        attributes = self.songs[tab["id"]].attributes = {"name": f"Étude {self.rng.randrange(1000)}", **flags}
        return self._send(lambda: self.studio.request_library(f"/songs/{tab['id']}", attributes, "PATCH"))

    def _download_notes(self, version_id):
        return _read_notes(gtr_ctrl.loads(self.studio.request_library(f"/versions/{version_id}/score")))

    def _check_state(self, state):
        song = self.songs[state["id"]]
        step = self.steps[song.step]
        assert (state["step"], state["version"]["id"]) == (song.step, step.version)
        assert (state["batch"] and state["batch"]["id"], state["batch_count"]) == (step.batch, len(song.batch_ids))
        assert (state["can_undo"], state["can_redo"]) == (step.parent is not None, song.step in song.redo_steps)
        assert state.items() >= song.attributes.items()

    def _check_songs(self):
        request = self.studio.request_library
        assert {state["id"] for state in request("/songs")["songs"]} == self.songs.keys()
        for song_id, song in self.songs.items():
            self._check_state(request(f"/songs/{song_id}"))
            steps = request(f"/songs/{song_id}/history?limit=10000")["steps"]
            assert {step["id"]: _Step(step["parent"], step["version"], step["batch"]) for step in steps} == {
                step_id: self.steps[step_id] for step_id in song.step_ids
            }
            batches = request(f"/songs/{song_id}/batches")["batches"]
            assert {batch["id"]: [take["version"]["id"] for take in batch["takes"]] for batch in batches} == {
                batch_id: self.take_ids[batch_id] for batch_id in song.batch_ids
            }
