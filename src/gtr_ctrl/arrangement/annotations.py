"""Notation that is added to generated notes: key signatures, repeat signs, chord names and section markers."""

from collections.abc import Mapping, Sequence

from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.planning import list_requested_chords
from gtr_ctrl.generation.request import MusicalControls, Section
from gtr_ctrl.score import Beat, Marker, Score, TrackBar, replace
from gtr_ctrl.score.harmony import Chord, Key
from gtr_ctrl.score.parsing import parse_chords


def annotate_score(score: Score, controls: MusicalControls, key: Key | None) -> Score:
    """Return `score` with the signature of `key`, and the section names, loop and chord names of `controls`."""
    bars = [replace(bar, key=key.sharps, minor=key.minor) if key else bar for bar in score.bars]
    if controls.loop:
        bars[0] = replace(bars[0], repeat_open=True)
        bars[-1] = replace(bars[-1], repeat_plays=2)
    bar_chords = dict(enumerate(list_requested_chords(controls, key, len(bars))))
    score = add_chord_names(replace(score, bars=tuple(bars)), bar_chords, range(len(score.tracks)))
    return add_section_markers(score, controls.form)


def add_chord_names(score: Score, bar_chords: Mapping[int, Sequence[Chord]], track_indices: Sequence[int]) -> Score:
    """Write each bar's chord names on the first of `track_indices` that has pitched notes in that bar.

    They replace the chord names of those tracks. A bar in which another track has the same names gets none.
    """
    track_bars = [list(track.bars) for track in score.tracks]
    pitched_indices = [index for index in sorted(track_indices) if not score.tracks[index].drums]
    for bar_index, chords in bar_chords.items():
        if not chords:
            continue
        for index in pitched_indices:
            track_bars[index][bar_index] = _remove_chord_names(track_bars[index][bar_index])
        names = list(map(str, chords))
        if any(_list_words(bars[bar_index]) == names for bars in track_bars):
            continue
        if bars := next(
            (track_bars[index] for index in pitched_indices if track_bars[index][bar_index].note_count), None
        ):
            bars[bar_index] = _label_beats(bars[bar_index], chords)
    tracks = [replace(track, bars=tuple(bars)) for track, bars in zip(score.tracks, track_bars, strict=True)]
    return replace(score, tracks=tuple(tracks))


def _list_words(bar: TrackBar) -> list[str]:
    return [word for _, beat in bar.timed_beats() for word in beat.words]


def _has_chord_names(beat: Beat) -> bool:
    """Return whether the text of `beat` is only chord symbols in their usual case, unlike the words "a" or "am"."""
    try:
        return [str(chord) for (chord,) in parse_chords(beat.text or "")] == (beat.text or "").split()
    except RequestError, ValueError:  # ValueError: bar lines group several chords
        return False


def _remove_chord_names(bar: TrackBar) -> TrackBar:
    voices = [
        tuple(replace(beat, text=None) if beat.text and _has_chord_names(beat) else beat for beat in voice)
        for voice in bar.voices
    ]
    return replace(bar, voices=tuple(voices))


def _label_beats(bar: TrackBar, chords: Sequence[Chord]) -> TrackBar:
    """Divide `bar` equally among `chords`, and prefix each name to the text of the first beat in its span."""
    beats = []
    tick = 0
    previous_chord_index = -1
    for beat in bar.voices[0]:
        chord_index = tick * len(chords) // bar.ticks
        text = " ".join(filter(None, (str(chords[chord_index]), beat.text)))
        beats.append(replace(beat, text=text) if chord_index > previous_chord_index else beat)
        tick += beat.ticks
        previous_chord_index = chord_index
    return replace(bar, voices=(tuple(beats), *bar.voices[1:]))


def add_section_markers(score: Score, form: Sequence[Section]) -> Score:
    """Return `score` with each section's name, if it has one, on its first bar. An existing marker is kept."""
    bars = list(score.bars)
    start = 0
    for section in form:
        if name := section.name.capitalize() if section.name.islower() else section.name:
            bars[start] = replace(bars[start], marker=bars[start].marker or Marker(name))
        start += section.bar_count
    return replace(score, bars=tuple(bars))
