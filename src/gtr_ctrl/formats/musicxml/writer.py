"""Write a Score as a partwise MusicXML document."""

import math

from lxml import etree

from gtr_ctrl.formats.feature_support import GUITAR_PRO_ONLY, SerializationResult, find_present_features
from gtr_ctrl.formats.musicxml import measures
from gtr_ctrl.formats.musicxml.notes import NoteContext
from gtr_ctrl.formats.musicxml.voices import VoiceWriter
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import MAX_VOICES, QUARTER, Credits, Score, Track
from gtr_ctrl.score.drums import get_drum, get_general_midi_number
from gtr_ctrl.score.lyrics import assign_syllables
from gtr_ctrl.score.midi_channels import assign_channels
from gtr_ctrl.score.note_links import link_notes

_SNARE = 38  # the instrument of a drum track without notes
_UNSUPPORTED_FEATURES = (
    *("twelve-string doubling", "equalisers", "automatic humanising and accentuation"),
    *(GUITAR_PRO_ONLY - {"fermatas", "tempo units"}),
    *("page layout", "display settings", "track colours", "marker colours", "clefs", "simile marks", "fret counts"),
    *("Guitar Pro 5 sounds", "chorus and reverb", "phaser and tremolo", "mute and solo", "MIDI banks"),
    *("mixer changes", "instrument changes", "wah", "strums", "banjo notation"),
    *("chord diagrams", "tempo ramps", "rasgueados", "fade-ins", "octave signs", "beaming", "shortened notes"),
    *("dynamics within a chord", "drum articulations", "wide vibrato", "pick scrapes", "overlapping lines of lyrics"),
    *("the timing of bends", "vibrato within bends", "the type and node of artificial harmonics"),
    *("the speed of trills", "the upper note of trills", "let ring on palm-muted beats"),
    *("grace notes of unequal length in a chord", "the dynamics of grace notes", "fermata lengths"),
)
_DOCTYPE = (
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 3.1 Partwise//EN" '
    '"http://www.musicxml.org/dtds/partwise.dtd">'
)


def write_score(score: Score, charset: str | None) -> SerializationResult:
    """Serialize `score` as uncompressed MusicXML. `charset` is ignored, because the output is always UTF-8."""
    root = etree.Element("score-partwise", version="3.1")
    _add_credits(root, score.credits)
    part_list = add_element(root, "part-list")
    tracks_with_channels = assign_channels(score.tracks)
    syllables = assign_syllables(score)
    for part_number, track_indices in enumerate(score.parts, 1):
        part_id = f"P{part_number}"
        _add_score_part(part_list, part_id, tracks_with_channels[track_indices[0]])
        _add_part(root, part_id, score, track_indices, syllables)
    data = etree.tostring(root, encoding="UTF-8", xml_declaration=True, doctype=_DOCTYPE, pretty_print=True)
    left_out = find_present_features(score, _UNSUPPORTED_FEATURES)
    if any(track.partial_capo for track in score.tracks):
        left_out.add("partial capo (written as a tuning)")
    if any(not bar.fermatas and xml.startswith("<Fermatas") for bar in score.bars for xml in bar.kept):
        left_out.add("fermatas")  # a Score from an older corpus has them only as XML
    return SerializationResult(data, left_out)


def _add_credits(root: Element, credits: Credits) -> None:
    if credits.title:
        add_element(root, "work/work-title", credits.title)
    identification = add_element(root, "identification")
    creators = {
        "composer": credits.music or credits.artist,
        "lyricist": credits.words,
        "artist": credits.artist,
        "transcriber": credits.tabber,
    }
    for role, name in creators.items():
        if name:
            add_element(identification, "creator", name, type=role)
    if credits.copyright:
        add_element(identification, "rights", credits.copyright)
    add_element(identification, "encoding/software", "gtr-ctrl")
    other_fields = {
        "subtitle": credits.subtitle,
        "album": credits.album,
        "instructions": credits.instructions,
        "notice": "\n".join(credits.notice),
    }
    if any(other_fields.values()):
        miscellaneous = add_element(identification, "miscellaneous")
        for name, text in other_fields.items():
            if text:
                add_element(miscellaneous, "miscellaneous-field", text, name=name)


def _add_score_part(part_list: Element, part_id: str, track: Track) -> None:
    """Declare a part with one instrument, or with one instrument for each drum that it uses."""
    element = add_element(part_list, "score-part", id=part_id)
    add_element(element, "part-name", track.name)
    instrument_names = {0: track.name}  # by General MIDI drum number
    if track.drums:
        notes = (note for beat in track.distinct_beats for note in beat.notes)
        frets = {fret for note in notes for fret in (note.fret, (note.grace or note).fret)}
        drum_numbers = sorted(set(map(get_general_midi_number, frets)) or {_SNARE})
        instrument_names = {drum_number: get_drum(drum_number).name for drum_number in drum_numbers}
    for drum_number, name in instrument_names.items():
        add_element(add_element(element, "score-instrument", id=f"{part_id}-I{drum_number}"), "instrument-name", name)
    mixer = track.mixer
    for drum_number in instrument_names:
        midi = add_element(element, "midi-instrument", id=f"{part_id}-I{drum_number}")
        add_element(midi, "midi-channel", mixer.channel % 16 + 1)
        add_element(midi, "midi-program", min(max(mixer.program, 0), 127) + 1)
        if track.drums:
            add_element(midi, "midi-unpitched", min(drum_number, 127) + 1)
        add_element(midi, "volume", min(max(round(mixer.volume / 1.28), 0), 100))  # a percentage
        add_element(midi, "pan", min(max(round((mixer.balance - 64) * 90 / 64), -90), 90))  # in degrees


def _add_part(
    root: Element, part_id: str, score: Score, track_indices: range, syllables: dict[tuple[int, int], dict[int, str]]
) -> None:
    """Add a <part> with a staff for each of `track_indices`. `syllables` is the result of `assign_syllables`."""
    part = add_element(root, "part", id=part_id)
    staves = [score.tracks[index] for index in track_indices]
    bar_durations = [score.bar_ticks(index) for index in range(len(score.bars))]
    beat_durations = (beat.ticks for track in staves for beat in track.distinct_beats)
    division_ticks = math.gcd(QUARTER // 16, *bar_durations, *beat_durations)
    linked_staves = [link_notes(track) for track in staves]
    ending_spans = measures.find_ending_spans(score.bars)
    voice_writers = [VoiceWriter() for _ in staves]
    is_first_part = track_indices[0] == 0  # only the first part has the directions that apply to all parts
    first_measure_number = 0 if score.bars[0].pickup else 1
    for bar_index, bar in enumerate(score.bars):
        measure = add_element(part, "measure", number=first_measure_number + bar_index)
        if bar.pickup:
            measure.set("implicit", "yes")
        span = ending_spans.get(bar_index)
        measures.add_left_bar_line(measure, bar, starts_ending=span is not None and span[0] == bar_index)
        measures.add_attributes(measure, score, bar_index, staves, QUARTER // division_ticks)
        if is_first_part:
            measures.add_opening_directions(measure, score, bar_index, division_ticks)
        written_ticks = 0
        for staff_index, track_index in enumerate(track_indices):
            voices = [
                (voice_index, beats)
                for voice_index, beats in enumerate(linked_staves[staff_index][bar_index])
                if any(linked.beat.notes or linked.beat.text for linked in beats)
            ]
            for voice_index, beats in voices or [(0, [])]:
                if written_ticks:
                    add_element(measure, "backup/duration", written_ticks // division_ticks)
                context = NoteContext(
                    track=staves[staff_index],
                    part_id=part_id,
                    voice_number=staff_index * MAX_VOICES + voice_index + 1,
                    staff_number=staff_index + 1 if len(staves) > 1 else 0,
                    division_ticks=division_ticks,
                    use_flats=bar.key < 0,
                )
                voice_syllables = syllables.get((track_index, bar_index), {}) if voice_index == 0 else {}
                written_ticks = voice_writers[staff_index].write_voice(
                    measure, beats, context, bar_durations[bar_index], voice_syllables, bar.fermatas
                )
        is_last = bar_index == len(score.bars) - 1
        if is_last:
            for voice_writer in voice_writers:
                voice_writer.set_dashed_label(measure, "")
        if is_first_part:
            measures.add_closing_directions(measure, bar)
        pass_numbers = score.bars[span[0]].endings if span and span[-1] == bar_index else ()
        measures.add_right_bar_line(measure, bar, is_last, pass_numbers)
