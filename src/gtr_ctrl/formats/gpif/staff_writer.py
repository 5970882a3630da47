"""Write the <Bar> and <Voice> elements of a staff."""

from collections.abc import Sequence

from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.beat_writer import PoolWriter, ResolvedNote
from gtr_ctrl.formats.gpif.chords import write_chord
from gtr_ctrl.formats.gpif.elements import get_default_clef, get_notation_offset, restore_kept
from gtr_ctrl.formats.gpif.track_writer import TrackWriter
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import MAX_VOICES, Bar, Beat, MixChange, Track, TrackBar, replace
from gtr_ctrl.score.note_links import LinkedBeat, link_notes
from gtr_ctrl.score.notes import FORTE
from gtr_ctrl.utils.mappings import reverse_lookup


class StaffWriter:
    """Writes one Track's bars to `pools`, its chords to `chord_collection` and its sounds to `track_writer`."""

    def __init__(self, track: Track, track_writer: TrackWriter, chord_collection: Element, pools: PoolWriter) -> None:
        self._track = track
        self._track_writer = track_writer
        self._chord_collection = chord_collection
        self._pools = pools
        self._chord_ids = {chord: write_chord(chord_collection, chord) for chord in track.chord_library}
        self._notation_offset = get_notation_offset(track_writer.element)
        self._velocity = FORTE  # a rest inherits the dynamic of the preceding notes

    def write_bars(self, bars: Sequence[Bar]) -> list[str]:
        """Write every bar of the track, and return their ids."""
        track = self._track
        bar_ids = []
        for bar_index, (bar, track_bar, voices) in enumerate(zip(bars, track.bars, link_notes(track), strict=True)):
            element, bar_id = self._pools.add_entry("Bar")
            if not any(xml.startswith("<Clef>") for xml in track_bar.kept):
                add_element(element, "Clef", get_default_clef(track))
            if _has_valid_simile(track, bar_index):
                add_element(element, "SimileMark", reverse_lookup(constants.SIMILES, track_bar.simile))
                voices = []
            voice_ids = [self._write_voice(beats, bar.key < 0) for beats in voices]
            voice_ids += [constants.NULL_ID] * MAX_VOICES
            add_element(element, "Voices", " ".join(voice_ids[:MAX_VOICES]))
            restore_kept(element, track_bar.kept)
            for tick, beat in track_bar.timed_beats():
                if beat.mix and beat.mix.program is not None and not track.drums:
                    position = min(tick / bar.metre.ticks, 1)
                    self._track_writer.add_sound_change(bar_index, position, beat.mix.program, beat.mix.preset)
            bar_ids.append(bar_id)
        return bar_ids

    def _write_voice(self, beats: list[LinkedBeat], use_flats: bool) -> str:
        if not beats:
            return constants.NULL_ID
        element, voice_id = self._pools.add_entry("Voice")
        add_element(element, "Beats", " ".join([self._write_beat(linked, use_flats) for linked in beats]))
        return voice_id

    def _write_beat(self, linked: LinkedBeat, use_flats: bool) -> str:
        track = self._track
        beat = linked.beat
        indexed_notes = list(enumerate(beat.notes))
        if track.drums:  # alphaTab finds the origin of a tied drum note by its index, so tied notes come first
            indexed_notes.sort(key=lambda entry: not entry[1].tie)
        else:  # Guitar Pro starts at the lowest string
            indexed_notes.reverse()
        note_ids = []
        for note_index, note in indexed_notes:
            origin = linked.origins.get(note_index)
            target = linked.targets.get(note_index)
            resolved = ResolvedNote(
                note=note,
                open_pitch=0 if track.drums else track.pitch(note.string, 0),
                string_index=len(track.tuning) - note.string,
                articulation_index=self._track_writer.ensure_articulation(note.stroke or note.fret)
                if track.drums
                else 0,
                notation_offset=self._notation_offset,
                use_flats=use_flats,
                is_tapped=beat.technique == "tap",
                is_tie_origin=bool(target and target.tie),
                is_hammer_target=bool(origin and origin.hammer),
            )
            note_ids.append(self._pools.write_note(resolved))
        self._velocity = max([note.velocity for note in beat.notes], default=self._velocity)
        if beat.chord and beat.chord not in self._chord_ids:
            self._chord_ids[beat.chord] = write_chord(self._chord_collection, beat.chord)
        chord_id = self._chord_ids[beat.chord] if beat.chord else None
        return self._pools.write_beat(beat, tuple(note_ids), self._velocity, chord_id)


def _has_valid_simile(track: Track, bar_index: int) -> bool:
    """Whether the bar has a simile mark and still equals the bar that the mark repeats."""
    bar = track.bars[bar_index]
    if not bar.simile:
        return False
    source_index = bar_index - (1 if bar.simile == "one" else 2)
    source = track.bars[source_index] if source_index >= 0 else TrackBar()
    return _strip_automations(source) == _strip_automations(bar)


def _strip_automations(bar: TrackBar) -> list[list[Beat]]:
    """Return the voices without sound changes and Fades, which GPIF stores on the track. Wah stays on the beat."""
    return [
        [replace(beat, mix=MixChange(wah=beat.mix.wah if beat.mix else None)) for beat in voice] for voice in bar.voices
    ]
