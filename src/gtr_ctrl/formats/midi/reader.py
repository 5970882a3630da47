"""Read a MIDI file as a Score whose strings are unknown."""

from collections.abc import Callable, Sequence

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import charsets, limits
from gtr_ctrl.formats.importing import ImportedScore
from gtr_ctrl.formats.midi.bar_grid import BarGrid, build_bars
from gtr_ctrl.formats.midi.parsing import MidiSequence, PlayedNote, parse_sequence
from gtr_ctrl.formats.midi.pitch_bends import apply_pitch_bends, check_bend_count
from gtr_ctrl.formats.midi.quantization import quantize_part
from gtr_ctrl.formats.midi.stream_grouping import StreamGroup, get_main_program, group_streams
from gtr_ctrl.formats.midi.swing import extract_swing
from gtr_ctrl.formats.midi.track_builder import TrackBarBuilder
from gtr_ctrl.formats.midi.voicing import STRING_COUNT, build_voices
from gtr_ctrl.score import QUARTER, Credits, Mixer, Score, Track, replace
from gtr_ctrl.score.midi_channels import DRUM_CHANNEL, assign_channels

# The General MIDI families, of 8 programs each.
_FAMILY_NAMES = (
    "Piano", "Mallets", "Organ", "Guitar", "Bass", "Strings", "Ensemble", "Brass",
    "Reed", "Pipe", "Synth Lead", "Synth Pad", "Synth Effects", "Folk Instrument", "Percussion", "Sound Effects",
)  # fmt: skip
_MIXER_CONTROLLERS = {7: "volume", 10: "balance", 91: "reverb", 93: "chorus"}
_MIN_VOLUME = 24  # a lower level at the first note starts a fade-in, which is not imported
_END_MARGIN = 2 * QUARTER  # more than quantization moves an onset


def read_score(data: bytes, charset: str | None) -> ImportedScore:
    """Read a file of type 0 or 1. `charset` decodes its text; by default it is UTF-8, or else detected."""
    sequence = parse_sequence(data)
    if not sequence.streams:
        raise TabError("it is a MIDI file without notes; export it again with its tracks included")
    check_bend_count(sequence.streams.values())
    groups = group_streams(sequence)
    limits.check_limit("tracks", len(groups))
    all_notes = [note for stream in sequence.streams.values() for note in stream.notes]
    grid = BarGrid(sequence.metres, max(max(note.start, note.end) for note in all_notes) + _END_MARGIN)
    limits.check_limit("quarter notes in all its MIDI tracks", len(groups) * grid.starts[-1] // QUARTER)
    decode_text = _build_text_decoder(sequence, charset)
    parts = [quantize_part(_collect_notes(group), grid, _is_drums(group)) for group in groups]
    swings = extract_swing(parts, grid)
    voicings = [build_voices(part, grid, _is_drums(group)) for group, part in zip(groups, parts, strict=True)]
    end = max(voice[-1].end for voices, _ in voicings for voice in voices if voice)
    bars, tempo = build_bars(sequence, grid, decode_text)
    bars = [replace(bar, swing=swings.get(index)) for index, bar in enumerate(bars[: grid.find_bar_index(end - 1) + 1])]
    tracks = []
    for group, name, (voices, _) in zip(groups, _name_tracks(sequence, groups, decode_text), voicings, strict=True):
        builder = TrackBarBuilder(voices, grid, _is_drums(group))
        mixer = _build_mixer(builder.initial_program, group[0].controllers)
        tracks.append(Track(name, (0,) * STRING_COUNT, builder.build_bars(bars), drums=_is_drums(group), mixer=mixer))
    has_title = sequence.is_single_track or all(key.track_index for key in sequence.streams)
    title = decode_text(sequence.track_names.get(0, b"")) if has_title else ""
    credits = Credits(title, copyright=decode_text(sequence.copyright))
    remarks = []
    if live_numbers := [str(number) for number, part in enumerate(parts, 1) if part.is_live]:
        remarks.append(f"the timing is off the grid, so the rhythm was quantized (tracks: {', '.join(live_numbers)})")
    if dropped_count := sum(count for _, count in voicings):
        remarks.append(f"chords have at most {2 * STRING_COUNT} notes (notes left out: {dropped_count:,})")
    unfretted_indices = tuple(index for index, track in enumerate(tracks) if not track.drums)
    score = Score(tuple(bars), assign_channels(tuple(tracks)), tempo, credits)
    return ImportedScore(score, tuple(remarks), unfretted_indices)


def _is_drums(group: StreamGroup) -> bool:
    return group[0].key.channel == DRUM_CHANNEL


def _build_mixer(program: int, controllers: dict[int, int]) -> Mixer:
    levels = {field: controllers[number] for number, field in _MIXER_CONTROLLERS.items() if number in controllers}
    if levels.get("volume", Mixer().volume) < _MIN_VOLUME:
        del levels["volume"]
    return replace(Mixer(program), **levels)


def _collect_notes(group: StreamGroup) -> list[PlayedNote]:
    return [note for stream in group for note in (stream.notes if _is_drums(group) else apply_pitch_bends(stream))]


def _build_text_decoder(sequence: MidiSequence, charset: str | None) -> Callable[[bytes], str]:
    """Return a function that decodes one text event to a printable line. The format does not record a charset."""
    fields = [*sequence.track_names.values(), *sequence.markers.values(), sequence.copyright]
    is_utf8 = all(field.decode(errors="ignore").encode() == field for field in fields)
    selected_charset = charset or ("utf-8" if is_utf8 else charsets.detect_charset(fields) or "cp1252")

    def decode_text(field: bytes) -> str:
        text = " ".join(field.decode(selected_charset, "replace").split())
        return "".join(filter(str.isprintable, text)).strip()

    return decode_text


def _name_tracks(
    sequence: MidiSequence, groups: Sequence[StreamGroup], decode_text: Callable[[bytes], str]
) -> list[str]:
    """Return the name of each group's MIDI track, or of its instrument if the two do not correspond one to one."""
    track_indices = [{stream.key.track_index for stream in group} for group in groups]
    names = []
    for group, indices in zip(groups, track_indices, strict=True):
        has_own_track = not sequence.is_single_track and len(indices) == 1 and track_indices.count(indices) == 1
        name = decode_text(sequence.track_names.get(min(indices), b"")) if has_own_track else ""
        names.append(name or ("Drums" if _is_drums(group) else _FAMILY_NAMES[get_main_program(group) // 8]))
    return names
