"""The `harmony` instrument of `add_track`."""

from collections.abc import Sequence
from functools import partial

from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.model_loading import resolve_editing_model
from gtr_ctrl.api.options import GenerationOptions
from gtr_ctrl.api.results import Take
from gtr_ctrl.api.takes import save_takes
from gtr_ctrl.api.transforms import build_take, resolve_bar_indices
from gtr_ctrl.api.validation import AnyPath, parse_track_numbers, split_names
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.generation.request import MusicalControls
from gtr_ctrl.score import Score
from gtr_ctrl.transforms.harmonization import INTERVALS, THIRDS, add_harmony_track, find_melodic_track
from gtr_ctrl.transforms.selection import Selection, TransformedScore
from gtr_ctrl.utils.choices import parse_choice

HARMONY = "harmony"

_INTERVAL_ALIASES = {"third": "thirds", "3rds": "thirds", "sixth": "sixths", "6ths": "sixths"}


def parse_harmony_intervals(instruments: str | Sequence[str], **harmony_arguments: object) -> list[str]:
    """Return the interval of each entry such as "harmony:sixths", or [] if `instruments` has no harmony.

    Without a harmony, each of `harmony_arguments` must be None.
    """
    entries = [entry.partition(":") for entry in split_names(instruments)]
    intervals = [
        parse_choice("interval", interval or THIRDS, INTERVALS, _INTERVAL_ALIASES, parameter="instruments")
        for name, _, interval in entries
        if name.casefold() == HARMONY
    ]
    if intervals and len(intervals) < len(entries):
        raise RequestError(
            f"{HARMONY} follows an existing track; add the other instruments in a separate step", "instruments"
        )
    for name, value in harmony_arguments.items():
        if value is not None and not intervals:
            raise RequestError(t"{Parameter(name)} applies only to the instrument {HARMONY}; omit it", name)
    return intervals


def add_harmony(
    tab: Score | AnyPath,
    intervals: Sequence[str],
    track: int | None,
    bars: str | int | range | None,
    section: str | None,
    options: GenerationOptions,
    encoding: str | None,
) -> list[Take]:
    """Return one take, which harmonizes the 1-based `track` at each of `intervals`."""
    if len(options.seeds) > 1:
        raise RequestError(t"a {HARMONY} is the same in every take; omit {Parameter('takes')}", "takes")
    for name in ("chords", "density", "variation", "difficulty"):
        if getattr(options.controls, name) != MusicalControls._field_defaults[name]:
            raise RequestError(t"a {HARMONY} follows an existing track; omit {Parameter(name)}", name)
    song, import_remarks = resolve_tab(tab, encoding)
    bar_indices = resolve_bar_indices(song, bars, section)
    source_index, *other_indices = parse_track_numbers(track, song, "track") or [find_melodic_track(song, bar_indices)]
    if other_indices:
        raise RequestError(t"a {HARMONY} follows one track; give one number for {Parameter('track')}", "track")
    score = song
    remarks = [
        *import_remarks,
        f"the {HARMONY} follows track {source_index + 1}, {song.tracks[source_index].name.strip()}",
    ]
    load_model = partial(resolve_editing_model, options.model)
    for interval in intervals:
        score, new_remarks = add_harmony_track(
            score, source_index, bar_indices, interval, options.controls.key, load_model
        )
        remarks += new_remarks
    selection = Selection(bar_indices, range(len(song.tracks), len(score.tracks)))
    take = build_take(TransformedScore(score), selection, remarks, options.seeds[0])
    return save_takes([take._replace(key=str(key)) if (key := options.controls.key) else take], options, encoding)
