"""`on_bars` gets finished bars only, and does not change the takes."""

import pytest

import gtr_ctrl
from gtr_ctrl import Cell
from gtr_ctrl.score import Bar, Marker, replace
from tests.support.builders import (
    list_onsets,
    make_band_song,
    make_bar,
    make_beat,
    make_quarter_notes,
    make_song,
    make_track,
)

SONG = make_band_song(1, length=12)
MARKERS = {0: "Verse", 3: "Chorus", 6: "Verse", 9: "Chorus"}
MARKED_SONG = replace(SONG, bars=tuple(Bar(marker=Marker(MARKERS[i]) if i in MARKERS else None) for i in range(12)))
PICKUP_SONG = make_song(
    make_track(make_bar(make_beat(4, (6, 3))), make_quarter_notes(0, 2, 3, 5), make_quarter_notes(7, 5, 3, 2)),
    bars=[Bar(pickup=True), Bar(), Bar()],
)
OVERLAPPING_CELLS = [Cell("2-4", 1, "Am"), Cell("2-4", 2, "C"), Cell("8-9", 2)]
# The function, its arguments, and the last bar number of each partial take.
CALLS = {
    "generate": (gtr_ctrl.generate, {"instruments": "clean,bass", "bars": 9, "takes": 2}, [1, 2, 4, 8]),
    "resampled phrases": (gtr_ctrl.generate, {"instruments": "bass", "bars": 8, "density": "low"}, [1, 2, 4]),
    "form": (gtr_ctrl.generate, {"instruments": "clean", "form": "verse:3 chorus:2", "chords": "Am F"}, [1, 2, 4]),
    "continue": (gtr_ctrl.continue_song, {"tab": SONG, "bars": 3}, [13, 14]),
    "returning pickup": (gtr_ctrl.continue_song, {"tab": PICKUP_SONG, "form": "a b:3 a c:4"}, [4, 5, 8, 10]),
    "add_track": (gtr_ctrl.add_track, {"tab": SONG, "instruments": "lead", "bars": "3-5"}, [3, 4]),
    "section": (gtr_ctrl.rewrite, {"tab": MARKED_SONG, "section": "chorus", "tracks": 2}, [4, 5, 10]),
    "overlapping cells": (gtr_ctrl.rewrite_cells, {"tab": SONG, "cells": OVERLAPPING_CELLS}, [2, 3, 8]),
}


@pytest.mark.parametrize(("function", "arguments", "expected_lengths"), CALLS.values(), ids=CALLS)
def test_partial_takes_are_the_start_of_the_same_takes(function, arguments, expected_lengths):
    partial_takes = []
    takes = function(**arguments, seed=3, on_bars=partial_takes.append)
    assert takes == function(**arguments, seed=3)
    for take_index, take in enumerate(takes):
        own = [partial for partial in partial_takes if partial.take_index == take_index]
        assert [partial.bars for partial in own] == [range(take.bars.start, last + 1) for last in expected_lengths]
        for partial, length in zip(own, expected_lengths, strict=True):
            expected = take.score.only_bars(range(length))
            assert list_onsets(gtr_ctrl.loads(gtr_ctrl.dumps(partial.score, "gp").data)) == list_onsets(expected)
            assert partial.score.bar_tempos == expected.bar_tempos
            assert [track.mixer for track in partial.score.tracks] == [track.mixer for track in expected.tracks]


def test_an_exception_from_on_bars_cancels():
    def cancel(partial):
        raise InterruptedError

    progress = []
    with pytest.raises(InterruptedError):
        gtr_ctrl.generate("rock", "bass", 64, on_bars=cancel, on_progress=lambda done, _: progress.append(done))
    assert progress == [1]
