"""String assignment for a whole imported song."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.fingering.assignment import assign_strings
from gtr_ctrl.fingering.instruments import get_fretted_family, get_tuning_family
from gtr_ctrl.score import Score, replace
from gtr_ctrl.score.instruments import BASS, CLEAN, DEFAULT_PROGRAMS, GUITAR

if TYPE_CHECKING:
    from gtr_ctrl.inference.model import Model


def assign_song_strings(
    score: Score,
    unfretted_track_indices: Collection[int],
    load_model: Callable[[], Model | None],
    tuning: tuple[int, ...] | None = None,
    capo: int | None = None,
) -> tuple[Score, list[str]]:
    """Finger the unfretted guitars and basses, and return remarks. Other instruments keep their pitches and no frets.

    `tuning` and `capo` apply to every guitar, fretted or not; with a bass tuning, to every bass instead.
    """
    remarks = []
    selected_family = None
    if tuning is not None or capo is not None:
        selected_family = get_tuning_family(tuning) if tuning else GUITAR
        if selected_family not in map(get_fretted_family, score.tracks):
            score = _convert_solo_track(score, selected_family, "capo" if tuning is None else "tuning")
    for track_index, track in enumerate(score.tracks):
        family = get_fretted_family(track)
        is_unfretted = track_index in unfretted_track_indices
        if family and family == selected_family:
            if not is_unfretted and tuning in (None, track.tuning) and capo in (None, track.capo):
                continue
            result = assign_strings(score, track_index, load_model(), tuning=tuning, capo=capo)
        elif family and is_unfretted:
            result = assign_strings(score, track_index, load_model())
        else:
            continue
        score = result.score
        remarks += result.format_remarks(track_index)
    return score, remarks


def _convert_solo_track(score: Score, family: str, parameter: str) -> Score:
    """Give the only pitched track the sound of `family`. A MIDI clip often has the default program, a piano."""
    pitched_tracks = [track for track in score.tracks if not track.drums]
    if len(pitched_tracks) != 1:
        raise RequestError(t"the song has no {family} track; omit {Parameter(parameter)}", parameter)
    program = DEFAULT_PROGRAMS[BASS if family == BASS else CLEAN]
    converted = replace(pitched_tracks[0], mixer=replace(pitched_tracks[0].mixer, program=program), clefs=None)
    return replace(score, tracks=tuple(track if track.drums else converted for track in score.tracks))
