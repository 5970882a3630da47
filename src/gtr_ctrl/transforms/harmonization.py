"""A harmony track that follows another track in diatonic thirds or sixths."""

from collections.abc import Sequence
from statistics import fmean

from gtr_ctrl.analysis.harmony import Chroma, compute_chroma, compute_share_within, estimate_key
from gtr_ctrl.arrangement.track_setup import make_rest_bar
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.score import MAX_VOICES, Beat, Bend, Harmonic, Note, Score, Track, TrackBar, replace
from gtr_ctrl.score.harmonics import HARMONIC_NODES, get_harmonic_node
from gtr_ctrl.score.harmony import Key, to_pitch_class_set
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, get_track_instrument
from gtr_ctrl.score.midi_channels import assign_free_channel
from gtr_ctrl.score.model import MAX_TRACKS
from gtr_ctrl.score.playability import MAX_FRET
from gtr_ctrl.score.refretting import has_fretboard
from gtr_ctrl.transforms.links import remove_broken_links
from gtr_ctrl.transforms.refingering import ModelLoader, refinger_unplayable_bars, shift_frets
from gtr_ctrl.transforms.selection import TransformedScore, format_count, replace_track

THIRDS = "thirds"  # above the melody
SIXTHS = "sixths"  # below it: the same pitch classes, an octave lower
INTERVALS = (THIRDS, SIXTHS)

_KEY_WINDOW_BARS = 4  # on each side of a bar
_MIN_MODULATION_GAIN = 0.08  # in the share of in-key notes, for a local key to replace that of the selection
_MIN_ACCIDENTAL_SHARE = 0.05
_CENTRE_BALANCE = 64
_HARMONY_PAN_DISTANCE = 32


def find_melodic_track(score: Score, bar_indices: Sequence[int]) -> int:
    """Return the index of the track with the most high, moving single notes. Guitars have priority."""

    def rank_track(track_index: int) -> tuple[bool, bool, float]:
        track = score.tracks[track_index]
        bars = [track.bars[index] for index in bar_indices]
        melodic_weight = 0.0
        for bar in dict.fromkeys(bars):
            notes = [beat.notes[0] for _, beat in bar.timed_beats() if len(beat.notes) == 1]
            if pitches := {track.pitch(note.string, note.fret) for note in notes if not note.dead}:
                melodic_weight += len(pitches) * 2 ** (fmean(pitches) / 12)
        instrument = get_track_instrument(track)
        return instrument in (DISTORTED, CLEAN), instrument != BASS, melodic_weight

    candidates = [
        index
        for index, track in enumerate(score.tracks)
        if not track.drums and has_fretboard(track) and any(track.bars[i].note_count for i in bar_indices)
    ]
    if not candidates:
        raise RequestError("the selected bars have no fretted part to harmonize; write a melody first")
    return max(candidates, key=rank_track)


def _estimate_bar_scale(chroma: Chroma, bar_index: int, key: Key) -> int:
    """Return the pitch-class set of one bar: that of `key`, unless the music modulates or the bar alters a degree."""
    window = chroma[max(bar_index - _KEY_WINDOW_BARS, 0) : bar_index + _KEY_WINDOW_BARS + 1]
    scale, local_scale = key.pitch_classes, (estimate_key(window) or key).pitch_classes
    if compute_share_within(window, local_scale) > compute_share_within(window, scale) + _MIN_MODULATION_GAIN:
        scale = local_scale
    shares = [compute_share_within(chroma[bar_index : bar_index + 1], 1 << pitch_class) for pitch_class in range(12)]
    for pitch_class, share in enumerate(shares):
        if share >= _MIN_ACCIDENTAL_SHARE and not scale >> pitch_class & 1:
            # An accidental replaces a neighbouring degree that the bar does not play, as D# replaces D in E minor.
            neighbours = [(pitch_class + step) % 12 for step in (-1, 1)]
            unplayed = [other for other in neighbours if scale >> other & 1 and not shares[other]]
            if len(unplayed) == 1:
                scale ^= 1 << unplayed[0] | 1 << pitch_class
    return scale


def get_diatonic_third(pitch: int, scale: int) -> int:
    """Return 3 or 4: the semitones to two degrees above `pitch` in the pitch-class set `scale`."""
    intervals = [interval for interval in range(1, 13) if scale >> (pitch + interval) % 12 & 1]
    if scale >> pitch % 12 & 1 and intervals[1] in (3, 4):
        return intervals[1]
    return 4 if 4 in intervals and 3 not in intervals else 3


def _select_melody_note(beat: Beat, track: Track) -> Note | None:
    """Return the root of a power chord, or else the highest note. Struck notes have priority over tied ones."""
    notes = sorted([note for note in beat.notes if not note.dead], key=lambda note: track.pitch(note.string, note.fret))
    notes = [note for note in notes if not note.tie] or notes
    if not notes:
        return beat.notes[0] if beat.notes else None
    pitches = [track.pitch(note.string, note.fret) for note in notes]
    is_power_chord = to_pitch_class_set(pitches) == to_pitch_class_set((pitches[0], pitches[0] + 7))
    return notes[0] if is_power_chord else notes[-1]


def _harmonize_note(note: Note, track: Track, scale: int, is_below: bool) -> Note:
    """Return the harmony of `note`. Its fret may be off the fretboard."""
    if note.dead:
        return note
    if note.harmonic and note.harmonic.kind == "natural":
        node = get_harmonic_node(note)
        note = replace(note, fret=0, harmonic=Harmonic("artificial", node, HARMONIC_NODES[node]))
    open_pitch = track.pitch(note.string, 0)

    def get_interval(fret: int) -> int:
        return get_diatonic_third(open_pitch + fret, scale) - (12 if is_below else 0)

    interval = get_interval(note.fret)
    harmony_note = replace(shift_frets(note, interval), left_finger=None, swap_accidental=False)
    if note.grace and harmony_note.grace and not note.grace.dead:
        harmony_note = replace(
            harmony_note, grace=replace(harmony_note.grace, fret=note.grace.fret + get_interval(note.grace.fret))
        )
    if note.trill:
        harmony_note = replace(
            harmony_note, trill=replace(note.trill, fret=note.trill.fret + get_interval(note.trill.fret))
        )
    if note.bend and (peak := max((point.cents for point in note.bend.points), default=0)) > 0 and not peak % 100:
        # The bend reaches the harmony of the original's target, so a whole step can become a half step.
        harmony_peak = peak + 100 * (get_interval(note.fret + peak // 100) - interval) or peak
        points = tuple(replace(point, cents=round(point.cents * harmony_peak / peak)) for point in note.bend.points)
        harmony_note = replace(harmony_note, bend=Bend(points, note.bend.preset))
    if is_below and (string := min(note.string + 2, len(track.tuning))) != note.string:
        harmony_note = replace(shift_frets(harmony_note, open_pitch - track.pitch(string, 0)), string=string)
    return harmony_note


def _is_harmony_below(bar: TrackBar, track: Track, interval: str) -> bool:
    """A bar changes sides only if its harmony would leave the instrument's range."""
    notes = [note for _, beat in bar.timed_beats() if (note := _select_melody_note(beat, track)) and not note.dead]
    pitches = [track.pitch(note.string, note.fret) for note in notes] or [0]
    fits_below = min(pitches) - 9 >= min(track.open_pitches)
    fits_above = max(pitches) + 4 <= max(track.tuning) + MAX_FRET
    return fits_below if interval == SIXTHS else fits_below and not fits_above


def _build_harmony_bars(score: Score, source: Track, scales: dict[int, int], interval: str) -> list[TrackBar]:
    """`scales` has the pitch-class set of each bar to harmonize. The other bars get rests."""
    bars = []
    # For each voice, the melody note of its latest beat and that note's harmony.
    latest_pairs: list[tuple[Note, Note] | None] = [None] * MAX_VOICES
    for bar_index, bar in enumerate(source.bars):
        is_below = _is_harmony_below(bar, source, interval)
        voices = []
        for voice_index, voice in enumerate(bar.voices):
            beats = []
            for beat in voice:
                note = _select_melody_note(beat, source) if bar_index in scales else None
                latest_pair, latest_pairs[voice_index] = latest_pairs[voice_index], None
                if note is None:
                    beats += [] if beat.grace else [Beat(beat.duration, mix=beat.mix, blank=beat.blank)]
                    continue
                if note.tie and latest_pair:  # of the tied notes, follow the one that has a harmony
                    note = next((n for n in beat.notes if n.tie and n.string == latest_pair[0].string), note)
                harmony_note = replace(_harmonize_note(note, source, scales[bar_index], is_below), tie=False)
                if note.tie and latest_pair and latest_pair[0].string == note.string:
                    origin = latest_pair[1]
                    harmony_note = replace(
                        shift_frets(harmony_note, origin.fret - harmony_note.fret), string=origin.string, tie=True
                    )
                latest_pairs[voice_index] = note, harmony_note
                beats.append(replace(beat, notes=(harmony_note,), strum=None, text=None, chord=None, kept=()))
            voices.append(tuple(beats))
        harmony_bar = TrackBar(tuple(voices))
        has_mix_change = any(beat.mix for _, beat in harmony_bar.timed_beats())
        bars.append(
            harmony_bar if harmony_bar.note_count or has_mix_change else make_rest_bar(score.bar_ticks(bar_index))
        )
    return bars


def add_harmony_track(
    score: Score, source_index: int, bar_indices: Sequence[int], interval: str, key: Key | None, load_model: ModelLoader
) -> TransformedScore:
    """Append a track with the sound, tuning, rhythm and techniques of the track `source_index`, in `bar_indices`.

    `interval` is one of INTERVALS. Without `key`, the scale of each bar is estimated from all tracks.
    """
    source = score.tracks[source_index]
    if source.drums or not has_fretboard(source):
        raise RequestError(t"track {source_index + 1} has no frets; set {Parameter('track')} to a guitar", "track")
    if not any(source.bars[index].note_count for index in bar_indices):
        raise RequestError(f"track {source_index + 1} has no notes to harmonize in the selected bars", "track")
    if len(score.tracks) >= MAX_TRACKS:
        raise RequestError(f"the song has {MAX_TRACKS} tracks, which is the maximum; remove a track")
    if key:
        scales = dict.fromkeys(bar_indices, key.diatonic_key.pitch_classes)
    else:
        chroma = compute_chroma(score)
        estimated_key = estimate_key(chroma[list(bar_indices)]) or Key(0)
        scales = {index: _estimate_bar_scale(chroma, index, estimated_key) for index in bar_indices}
    distance = _CENTRE_BALANCE - source.mixer.balance or _HARMONY_PAN_DISTANCE
    harmony_track = replace(
        source,
        name=f"Harmony ({interval})",
        bars=tuple(_build_harmony_bars(score, source, scales, interval)),
        mixer=replace(source.mixer, balance=_CENTRE_BALANCE + distance, mute=False, solo=False),
        lower_staff=False,
        chord_library=(),
    )
    harmony_track = remove_broken_links(source, assign_free_channel(harmony_track, score.tracks))
    harmony_index = len(score.tracks)
    score, remarks = refinger_unplayable_bars(
        replace(score, tracks=(*score.tracks, harmony_track)), harmony_index, source, bar_indices, load_model
    )
    score = replace_track(score, harmony_index, remove_broken_links(source, score.tracks[harmony_index]))
    inverted_count = sum(
        _is_harmony_below(source.bars[index], source, interval) != (interval == SIXTHS)
        for index in bar_indices
        if source.bars[index].note_count
    )
    if inverted_count:
        inversion = "a third above" if interval == SIXTHS else "a sixth below"
        remarks.append(
            f"track {harmony_index + 1} plays {inversion} in {format_count(inverted_count, 'bar')}, to stay in range"
        )
    return TransformedScore(score, remarks)
