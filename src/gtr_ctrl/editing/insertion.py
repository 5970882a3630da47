"""Insertion of generated notes into a song's tracks, adapted to their strings, bar lengths, ties and annotations."""

from itertools import accumulate

from gtr_ctrl.arrangement.track_setup import make_rest_bar
from gtr_ctrl.editing.planning import EditPlan
from gtr_ctrl.score import Beat, Note, Score, Track, TrackBar, replace
from gtr_ctrl.score.duration import find_tied_durations, split_into_durations
from gtr_ctrl.score.effect_cleanup import remove_invalid_effects
from gtr_ctrl.score.grace_notes import Voice
from gtr_ctrl.score.notes import FORTE
from gtr_ctrl.score.playback_state import merge_mix_changes
from gtr_ctrl.score.refretting import has_fretboard, refret_track
from gtr_ctrl.score.ties import split_into_tied_beats
from gtr_ctrl.score.tunings import DRUM_TUNING


def insert_generated_notes(plan: EditPlan, generated: Score) -> Score:
    """Return `plan.score` with the bars of `generated`. Unprompted tracks that have beats are appended."""
    score, bar_indices = plan.score, plan.bar_indices
    tracks = list(score.tracks)
    for track_index, generated_track in zip(plan.header_track_indices, generated.tracks, strict=False):
        if track_index in plan.track_indices:
            tracks[track_index] = _insert_track_bars(plan, track_index, generated_track)
    leading_bars = (TrackBar(),) * bar_indices.start
    trailing_bars = (TrackBar(),) * (len(score.bars) - bar_indices.stop)
    for unprompted in generated.tracks[len(plan.header_track_indices) :]:
        if any(bar.voices for bar in unprompted.bars):
            tracks.append(replace(unprompted, bars=(*leading_bars, *unprompted.bars, *trailing_bars)))
    return replace(score, tracks=tuple(tracks))


def _insert_track_bars(plan: EditPlan, track_index: int, generated: Track) -> Track:
    score, bar_indices = plan.score, plan.bar_indices
    track = score.tracks[track_index]
    following_bars = track.bars[bar_indices.stop :]
    if not (track.drums or has_fretboard(track)):
        generated = refret_track(generated, track.tuning, offset=None)
    bars = [
        _fit_bar(bar, score.bar_ticks(bar_index), track)
        for bar_index, bar in zip(bar_indices, generated.bars, strict=True)
    ]
    bars[-1] = _add_tie_origins(bars[-1], track, bar_indices)
    cleaned_bars = remove_invalid_effects(bars, track.drums, following_bars, capo=track.capo)
    new_bars = []
    for bar_index, bar, velocity in zip(bar_indices, cleaned_bars, plan.velocities[track_index], strict=True):
        bar = _split_beats(bar, _find_change_ticks(score, track_index, bar_index), track.drums)
        new_bars.append(_copy_annotations(track.bars[bar_index], _set_velocity(bar, velocity)))
    return replace(track, bars=(*track.bars[: bar_indices.start], *new_bars, *following_bars))


def _fit_bar(bar: TrackBar, bar_ticks: int, track: Track) -> TrackBar:
    """Return `bar` limited to `bar_ticks`, and to the line count of a drum track.

    A generated bar is too long where the vocabulary has no token for the original length.
    """
    if not bar.voices:
        return make_rest_bar(bar_ticks)
    lacks_drum_lines = track.drums and len(track.tuning) < len(DRUM_TUNING)
    if bar.ticks <= bar_ticks and not lacks_drum_lines:
        return bar
    voices = []
    for voice in bar.voices:
        end_ticks = accumulate(beat.ticks for beat in voice)
        beats = [beat for beat, end_tick in zip(voice, end_ticks, strict=True) if end_tick <= bar_ticks]
        if track.drums:
            beats = [_renumber_drum_lines(beat, len(track.tuning)) for beat in beats]
        rests = split_into_durations(sum(beat.ticks for beat in beats), bar_ticks) or ()
        voices.append((*beats, *map(Beat, rests)))
    return TrackBar(tuple(voice for voice in voices if voice))


def _renumber_drum_lines(beat: Beat, line_count: int) -> Beat:
    notes = [replace(note, string=line) for line, note in enumerate(beat.notes[:line_count], 1)]
    return replace(beat, notes=tuple(notes))


def _get_voice(bar: TrackBar, voice_index: int) -> Voice:
    return bar.voices[voice_index] if voice_index < len(bar.voices) else ()


def _add_tie_origins(last_bar: TrackBar, track: Track, bar_indices: range) -> TrackBar:
    """Return the generated `last_bar`, ending on the notes to which notes after `bar_indices` are tied."""
    voices = list(last_bar.voices)
    replaced_bars = track.bars[bar_indices.start : bar_indices.stop]
    for voice_index in range(max(len(bar.voices) for bar in track.bars)):
        next_notes: dict[int, Note] = {}  # by string, the first note after the replaced bars
        for bar in reversed(track.bars[bar_indices.stop :]):
            for beat in reversed(_get_voice(bar, voice_index)):
                next_notes |= {note.string: note for note in beat.notes}
        used_strings = {
            note.string
            for bar in (*replaced_bars, last_bar)
            for beat in _get_voice(bar, voice_index)
            for note in beat.notes
        }
        origins = [
            Note(string, note.fret)
            for string, note in sorted(next_notes.items())
            if note.tie and string in used_strings
        ]
        if not origins:
            continue
        voices += [()] * (voice_index + 1 - len(voices))
        beats = voices[voice_index]
        if not beats:  # the model did not generate this voice, so it gets rests in an existing rhythm
            rhythm = _get_voice(replaced_bars[-1], voice_index) or voices[0]
            beats = tuple(Beat(beat.duration) for beat in rhythm if not beat.grace)
        if beats:
            voices[voice_index] = (*beats[:-1], Beat(beats[-1].duration, tuple(origins)))
    return TrackBar(tuple(voices))


def _find_change_ticks(score: Score, track_index: int, bar_index: int) -> set[int]:
    """Return the ticks at which a beat must start, because Guitar Pro 5 attaches tempo and mix changes to beats."""
    tempo_ticks = {change.tick for change in score.bars[bar_index].tempos if change.track == track_index}
    return tempo_ticks | {tick for tick, beat in score.tracks[track_index].bars[bar_index].timed_beats() if beat.mix}


def _split_beats(bar: TrackBar, ticks: set[int], drums: bool) -> TrackBar:
    """Return `bar` with the first voice split into tied beats at each of `ticks`, where note values allow it."""
    if not bar.voices:
        return bar
    for tick in sorted(ticks):
        beats = []
        start = 0
        for beat in bar.voices[0]:
            end = start + beat.ticks
            if (
                start < tick < end
                and (head := find_tied_durations(tick - start))
                and (tail := find_tied_durations(end - tick))
            ):
                beats += split_into_tied_beats(beat, (*head, *tail), drums)
            else:
                beats.append(beat)
            start = end
        bar = TrackBar((tuple(beats), *bar.voices[1:]))
    return bar


def _set_velocity(bar: TrackBar, velocity: int) -> TrackBar:
    if velocity == FORTE:  # the velocity of generated notes
        return bar
    voices = [
        tuple(replace(beat, notes=tuple(replace(note, velocity=velocity) for note in beat.notes)) for beat in voice)
        for voice in bar.voices
    ]
    return replace(bar, voices=tuple(voices))


def _copy_annotations(original: TrackBar, generated: TrackBar) -> TrackBar:
    """Return the notes of `generated` with the layout of `original`, and its text and mix on the nearest beats."""
    voices = list(generated.voices)
    if annotated := [(tick, beat) for tick, beat in original.timed_beats() if beat.text or beat.mix]:
        beats = list(voices[0]) if voices else [Beat(beat.duration) for beat in max(original.voices, key=len)]
        onsets = list(accumulate((beat.ticks for beat in beats[:-1]), initial=0))
        for tick, source in sorted(annotated, key=lambda timed_beat: timed_beat[0]):
            index = min(range(len(beats)), key=lambda index: abs(onsets[index] - tick))
            beat = beats[index]
            text = " ".join(filter(None, (beat.text, source.text))) or None
            beats[index] = replace(beat, text=text, mix=merge_mix_changes(beat.mix, source.mix))
        voices[:1] = [tuple(beats)]
    return replace(original, voices=tuple(voices), simile=None)
