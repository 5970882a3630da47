"""Editing an existing song. Everything outside the edited bars and tracks is preserved."""

from collections.abc import Sequence
from typing import Unpack

from gtr_ctrl.api.attribute_parsing import validate_tempo
from gtr_ctrl.api.bar_selection import resolve_bar_ranges
from gtr_ctrl.api.continuation_form import describe_appended_sections, parse_continuation_form
from gtr_ctrl.api.edit_runner import LaterEdits, run_edit
from gtr_ctrl.api.form_parsing import FormDefaults, resolve_bar_count
from gtr_ctrl.api.harmony import add_harmony, parse_harmony_intervals
from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.options import Options, parse_options
from gtr_ctrl.api.results import Take
from gtr_ctrl.api.streaming import PartialTakeCallback
from gtr_ctrl.api.track_parsing import check_track_controls, parse_rewritten_tracks, parse_track_specs
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.editing import planning
from gtr_ctrl.editing.song_key import estimate_tonality
from gtr_ctrl.editing.track_controls import add_drum_fills, apply_track_specs
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.score import Score
from gtr_ctrl.score.harmony import Key
from gtr_ctrl.score.sections import get_sounding_length


def continue_song(
    tab: Score | AnyPath,
    bars: int | None = None,
    *,
    form: str | None = None,
    loop: bool = False,
    tempo: int | None = None,
    swing: bool = False,
    genre: str | None = None,
    encoding: str | None = None,
    on_bars: PartialTakeCallback | None = None,
    **options: Unpack[Options],
) -> list[Take]:
    """Append bars to a song. `gtr_ctrl.Options` lists the other keywords.

    Args:
        bars: the number of new bars; by default 16, or the length of the new sections of `form`.
        form: sections as for `generate`. A name that the song has as a marker appends a copy of that section. A song
            without markers is the first section, as in "verse chorus:8 verse".
        loop: the new bars lead back to the song's start.
        tempo: of the new bars; by default the song's.
        swing: the new bars have a triplet feel, even if the song has none.
        genre: by default the one that the song was generated with, or else an estimate, as for the key.
        encoding: the charset of the text in Guitar Pro 3 to 5 files.
        on_bars: as for `generate`. Each `PartialTake` starts with the song's own bars.
    """
    song, remarks = resolve_tab(tab, encoding)
    song_key = _estimate_progression_key(song, options.get("chords"), form)
    form_defaults = FormDefaults.from_options(options, song_key)
    sections = parse_continuation_form(form, song, form_defaults)
    bar_count = resolve_bar_count(bars, sections[1:], form_defaults)
    tempo = validate_tempo(tempo)
    parsed_options = parse_options(options, loop=loop, form=sections, song_key=song_key)
    plan = planning.plan_continuation(song, bar_count, parsed_options.controls, tempo, swing)
    remarks = (*remarks, *describe_appended_sections(sections, song), *_describe_trailing_silence(song))
    return run_edit(song, plan, parsed_options, genre, encoding, remarks, on_bars=on_bars)


def add_track(
    tab: Score | AnyPath,
    instruments: str | Sequence[str],
    *,
    track: int | None = None,
    bars: str | int | range | None = None,
    section: str | None = None,
    genre: str | None = None,
    encoding: str | None = None,
    on_bars: PartialTakeCallback | None = None,
    **options: Unpack[Options],
) -> list[Take]:
    """Append tracks that accompany the song. The other arguments are those of `continue_song`.

    Args:
        instruments: as for `generate`. "guitar", "rhythm" and "lead" are guitars with the sound of the song's own.
            "harmony" or "harmony:sixths" is a twin guitar.
        track: for a harmony, the 1-based track to follow. By default, the melody.
        bars: the 1-based bar numbers in which the new tracks play, such as "9-12". By default, all.
        section: instead of `bars`, a section's name. The new tracks play in every occurrence of it.
    """
    if intervals := parse_harmony_intervals(instruments, track=track):
        return add_harmony(tab, intervals, track, bars, section, parse_options(options), encoding)
    track_specs = parse_track_specs(instruments, is_accompaniment=True)
    song, remarks = resolve_tab(tab, encoding)
    parsed_options = parse_options(options, song_key=_estimate_progression_key(song, options.get("chords")))
    check_track_controls(track_specs, parsed_options.controls.difficulty)
    bar_ranges = resolve_bar_ranges(song, bars, section)

    def plan_range(index: int, edited: Score | None) -> planning.EditPlan:
        plan = planning.plan_accompaniment(song, track_specs, parsed_options.controls, bar_ranges[: index + 1], edited)
        return add_drum_fills(apply_track_specs(plan, dict(enumerate(track_specs, len(song.tracks)))))

    later_edits = LaterEdits(bar_ranges[1:], plan_range)
    plan = plan_range(0, None)
    return run_edit(song, plan, parsed_options, genre, encoding, remarks, later_edits, on_bars, use_track_defaults=True)


def rewrite(
    tab: Score | AnyPath,
    bars: str | int | range | None = None,
    tracks: int | str | Sequence[int | str] | None = None,
    *,
    section: str | None = None,
    genre: str | None = None,
    encoding: str | None = None,
    on_bars: PartialTakeCallback | None = None,
    **options: Unpack[Options],
) -> list[Take]:
    """Regenerate bars to fit those before and after (infilling). The other arguments are those of `continue_song`.

    Args:
        bars: 1-based bar numbers, such as "9-12".
        tracks: one or several 1-based track numbers, each with optional track controls, as in "2:lead:bend". By
            default, all tracks that play in those bars.
        section: instead of `bars`, a section's name. Every occurrence is rewritten, and equal ones stay equal.
    """
    if bars is None and section is None:
        raise RequestError(t"select the bars to rewrite with {Parameter('bars')} or {Parameter('section')}", "bars")
    song, remarks = resolve_tab(tab, encoding)
    parsed_options = parse_options(options, song_key=_estimate_progression_key(song, options.get("chords")))
    bar_ranges = resolve_bar_ranges(song, bars, section)
    track_specs = parse_rewritten_tracks(tracks, song)
    check_track_controls(track_specs.values(), parsed_options.controls.difficulty, parameter="tracks")

    def plan_range(index: int, edited: Score | None) -> planning.EditPlan:
        controls = parsed_options.controls
        plan = planning.plan_infill(song, bar_ranges[index], list(track_specs), controls, bar_ranges[:index], edited)
        return apply_track_specs(plan, track_specs)

    later_edits = LaterEdits(bar_ranges[1:], plan_range)
    return run_edit(song, plan_range(0, None), parsed_options, genre, encoding, remarks, later_edits, on_bars)


def _estimate_progression_key(song: Score, *texts: str | None) -> Key | None:
    """Return the key of `song` for a progression that `texts` may give by name."""
    return estimate_tonality(song).key if any(texts) else None


def _describe_trailing_silence(song: Score) -> list[str]:
    """Return a remark if the song ends in empty bars, which a continuation keeps."""
    first_number = get_sounding_length(song) + 1
    last_number = len(song.bars)
    if first_number > last_number:
        return []
    empty_bars = f"bar {last_number}" if first_number == last_number else f"bars {first_number}-{last_number}"
    return [f"the song ended in silence, which is kept; to fill it, rewrite {empty_bars}"]
