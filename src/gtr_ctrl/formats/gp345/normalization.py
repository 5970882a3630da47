"""Normalization of a Score to what Guitar Pro 5 can store. A Score that would lose notes is rejected."""

from functools import cache

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats.approximations import find_approximations
from gtr_ctrl.formats.feature_support import GUITAR_PRO_ONLY, find_present_features, list_tempos
from gtr_ctrl.formats.gp345.capacity import MAX_BARRES, MAX_COUNTS, MAX_LYRIC_LINES, MAX_TRANSITION_BEATS, check_count
from gtr_ctrl.formats.gp345.channels import normalize_channels
from gtr_ctrl.formats.gp345.lyrics import convert_lyrics
from gtr_ctrl.score import Beat, Duration, Metre, Score, Track, TrackBar, replace
from gtr_ctrl.score.duration import NOTE_VALUES, TUPLETS, find_tied_durations, split_into_durations
from gtr_ctrl.score.grace_notes import Voice, collapse_grace_notes
from gtr_ctrl.score.refretting import refret_to_best_tuning, refret_track
from gtr_ctrl.score.ties import split_into_tied_beats

_MAX_STRINGS = MAX_COUNTS["strings"]
_MAX_VOICES = 2
_FRET_RANGE = range(100)
_UNSUPPORTED_FEATURES = GUITAR_PRO_ONLY | {
    "pickup bar's length",
    "grand staff",
    "dotted and Scottish swing",
    "arpeggios",
    "wide vibrato",
    "tenuto",
    "pick scrapes",
    "feedback",
    "drum articulations",
    "fermatas",
}


def normalize_for_gp5(score: Score) -> tuple[Score, set[str]]:
    """Return a Score that the GP5 writer accepts, and the features left out. Raises TabError if notes would be lost."""
    check_count("bars", len(score.bars))
    check_count("tracks", len(score.tracks))
    left_out = find_present_features(score, _UNSUPPORTED_FEATURES) | find_approximations(score)
    tracks = tuple(_normalize_track(track, score, left_out) for track in score.tracks)
    score = replace(score, tracks=normalize_channels(tracks, left_out), lyrics=convert_lyrics(score, tracks, left_out))
    return score, left_out | _find_truncated_values(score)


def _find_truncated_values(score: Score) -> set[str]:
    """Return the `left_out` entries for values that do not fit their fields, which the writer truncates."""
    directions = [name for bar in score.bars for name in bar.directions]
    beats = [beat for track in score.tracks for beat in track.distinct_beats]
    chords = {beat.chord for beat in beats if beat.chord}
    tempos = list_tempos(score)
    transition_lengths = [fade.beats for beat in beats if beat.mix for fade in beat.mix.fades]
    transition_lengths += [tempo.ramp for tempo in tempos]
    checks = {
        "repeated uses of one segno, coda or jump": len(set(directions)) < len(directions),
        "fractions of tempos": any(tempo.bpm % 1 for tempo in tempos),
        "lyric lines past the fifth": score.lyrics and any(text for _, text in score.lyrics.lines[MAX_LYRIC_LINES:]),
        "parts of chord diagrams": any(
            len(chord.frets) > _MAX_STRINGS or len(chord.barres) > MAX_BARRES for chord in chords
        ),
        f"the length of long fades and tempo ramps (shortened to {MAX_TRANSITION_BEATS} beats)": (
            max(transition_lengths) > MAX_TRANSITION_BEATS
        ),
    }
    return {name for name, applies in checks.items() if applies}


def _create_unsupported_error(track: Track, feature: str) -> TabError:
    return TabError(f'"{track.name}" has {feature}, which Guitar Pro 5 cannot hold; write .gp instead')


def _normalize_track(track: Track, score: Score, left_out: set[str]) -> Track:
    if track.partial_capo:
        track = track.merge_partial_capo()
        left_out.add("partial capo (written as a tuning)")
    track = _normalize_frets(track, left_out)

    @cache  # most bars occur several times
    def normalize_bar(bar: TrackBar, metre: Metre) -> TrackBar:
        return _normalize_bar(bar, metre, track, left_out)

    bars = (normalize_bar(track_bar, bar.metre) for track_bar, bar in zip(track.bars, score.bars, strict=True))
    return replace(track, bars=tuple(bars))


def _normalize_frets(track: Track, left_out: set[str]) -> Track:
    """Return `track` with every note of a beat on its own string and on a fret in `_FRET_RANGE`."""
    has_valid_frets = _has_valid_frets(track)
    has_lost_notes = False
    if not track.drums:
        check_count("strings", len(track.tuning), f'"{track.name}"')
        if not has_valid_frets:  # a keyboard part has placeholder strings, and its notes may be below them
            note_count = _count_notes(track)
            refretted = refret_track(track, tuple(pitch + track.capo for pitch in track.tuning))
            is_lossless = _has_valid_frets(refretted) and _count_notes(refretted) == note_count
            track = refretted if is_lossless else refret_to_best_tuning(track, _MAX_STRINGS)
            left_out.add("the strings of notes that lie off the neck or share a string")
            has_valid_frets = _has_valid_frets(track)
            has_lost_notes = _count_notes(track) < note_count
    if has_lost_notes or len(track.tuning) > _MAX_STRINGS:
        raise _create_unsupported_error(track, f"more than {_MAX_STRINGS} notes at once")
    if not has_valid_frets:
        raise _create_unsupported_error(track, f"a fret or drum above {_FRET_RANGE[-1]}")
    return track


def _count_notes(track: Track) -> int:
    return sum(bar.note_count for bar in track.bars)


def _has_valid_frets(track: Track) -> bool:
    for beat in track.distinct_beats:
        if len({note.string for note in beat.notes if note.fret in _FRET_RANGE}) < len(beat.notes):
            return False
    return True


def _find_bar_number(track: Track, bar: TrackBar) -> int:
    """Takes linear time, so call it only for an error message."""
    return track.bars.index(bar) + 1


def _normalize_bar(bar: TrackBar, metre: Metre, track: Track, left_out: set[str]) -> TrackBar:
    try:
        voices = [_normalize_voice(voice, track, left_out) for voice in bar.voices]
    except ValueError as error:
        raise _create_unsupported_error(track, f"{error} in bar {_find_bar_number(track, bar)}") from None
    while len(voices) > _MAX_VOICES:
        silent_indices = [index for index, voice in enumerate(voices) if not any(beat.notes for beat in voice)]
        if not silent_indices:
            raise _create_unsupported_error(track, f"{len(voices)} voices in bar {_find_bar_number(track, bar)}")
        # The last voice replaces the last silent one, unless they are the same.
        last_voice = voices.pop()
        if silent_indices[-1] < len(voices):
            voices[silent_indices[-1]] = last_voice
    if not voices or not voices[0]:  # some readers cannot open a bar without beats
        rests = tuple(Beat(duration) for duration in split_into_durations(0, metre.ticks) or ())
        voices = [rests, *voices[1:]]
    _check_bar_capacity(voices, track, bar)
    return replace(bar, voices=tuple(voices))


def _check_bar_capacity(voices: list[Voice], track: Track, bar: TrackBar) -> None:
    beats = [beat for voice in voices for beat in voice]
    bends = [beat.whammy for beat in beats] + [note.bend for beat in beats for note in beat.notes]
    counts = {
        "beats in a voice": max(map(len, voices)),
        "points in a bend": max([len(bend.points) for bend in bends if bend], default=0),
    }
    for limit_name, count in counts.items():
        if count > MAX_COUNTS[limit_name]:
            check_count(limit_name, count, f'bar {_find_bar_number(track, bar)} of "{track.name}"')


def _normalize_voice(voice: Voice, track: Track, left_out: set[str]) -> Voice:
    """Turn grace beats into note effects, and unsupported durations into ties.

    Raises ValueError, whose text is a noun phrase for the caller's message, if a note cannot be stored.
    """
    beats: list[Beat] = []
    if any(beat.grace and (beat.words or beat.mix or beat.whammy) for beat in voice):
        left_out.add("texts and effects on grace notes")
    for beat in collapse_grace_notes(voice, track):
        if beat.grace and beat.notes:
            raise ValueError("a run of grace notes, or one without a main note,")
        if beat.grace:
            continue
        if _is_supported_duration(beat.duration):
            beats.append(beat)
        elif durations := find_tied_durations(beat.ticks):
            beats += split_into_tied_beats(beat, durations, track.drums)
            left_out.add("double dots, breves and rare tuplets (written with ties)")
        else:
            raise ValueError("a note shorter than a 64th, or a rare tuplet,")
    return tuple(beats)


@cache
def _is_supported_duration(duration: Duration) -> bool:
    return duration.value in NOTE_VALUES and duration.dots <= 1 and duration.tuplet in TUPLETS
