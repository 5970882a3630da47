"""Variation by constrained decoding: the model reads the original's tokens, and chooses at a share of its beats."""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Hashable
from itertools import pairwise
from typing import NamedTuple

from gtr_ctrl.analysis.harmony import compute_chroma, find_common_pitch_classes
from gtr_ctrl.editing.planning import plan_infill
from gtr_ctrl.generation.batch import DecodingBatch
from gtr_ctrl.generation.compact_sequence import CompactSequence
from gtr_ctrl.generation.request import BarPlan, GenerationRequest, MusicalControls
from gtr_ctrl.generation.sequence import DecodingSteps, TokenSelector
from gtr_ctrl.generation.token_sampling import SamplingOptions
from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.inference.model import Model
from gtr_ctrl.score import MAX_VOICES, Score, TrackBar
from gtr_ctrl.score.harmony import ALL_PITCH_CLASSES, Key
from gtr_ctrl.score.refretting import has_fretboard, refret_keyboard_tracks
from gtr_ctrl.tokenization.compact.bar_encoding import BarEncoder
from gtr_ctrl.tokenization.compact.header import get_fretboard
from gtr_ctrl.tokenization.compact.vocabulary import BAR, TOKEN_IDS
from gtr_ctrl.transforms.links import list_voice_beats, repair_score
from gtr_ctrl.transforms.selection import (
    Selection,
    TransformedScore,
    estimate_selection_key,
    find_fixed_onsets,
    replace_bars,
    replace_track,
)
from gtr_ctrl.transforms.variation_decoding import MaskSteps, TrackEncoding, VariationBarDecoder, force_tokens
from gtr_ctrl.transforms.variation_edits import (
    KeptAspect,
    PinnedTicks,
    VariedBeat,
    apply_variation,
    choose_edits,
    find_main_voice,
)

_SCALE_WINDOW_BARS = 2  # on each side of a bar
_MIN_SCALE_SHARE = 0.03
_MIN_SCALE_SIZE = 5  # a riff with fewer pitch classes may use those of its key too


class VariationParams(NamedTuple):
    """How far a variation departs from the original."""

    amount: float  # the share of the onsets to change
    keep: Collection[KeptAspect] = ()
    sampling: SamplingOptions = SamplingOptions()


class VariationGenerator:
    """Varies one selection, once per call of `generate_take`. Bars with equal notes get the same variation."""

    def __init__(self, song: Score, selection: Selection, params: VariationParams) -> None:
        self.song = song
        self.selection = selection
        self.params = params
        self.key = estimate_selection_key(song, selection)
        bar_range = range(selection.bar_indices[0], selection.bar_indices[-1] + 1)
        self.plan = plan_infill(song, bar_range, selection.track_indices, MusicalControls())
        header, fretted_tracks = self.plan.context.header, refret_keyboard_tracks(song).tracks
        self.track_encodings: dict[int, TrackEncoding] = {}  # by track index, in the order of the header
        for track_index, track_header in zip(self.plan.header_track_indices, header.tracks, strict=True):
            if track_index in selection.track_indices:
                fretboard = get_fretboard(track_header.tuning, header.global_transposition)
                self.track_encodings[track_index] = TrackEncoding(
                    fretted_tracks[track_index], fretboard, header.global_transposition, BarEncoder(fretboard)
                )
        self._chroma = compute_chroma(song)
        self.bar_keys = {  # by track index and bar index
            (track_index, bar_index): self._get_bar_key(track_index, bar_index)
            for track_index in selection.track_indices
            for bar_index in selection.bar_indices
            if song.tracks[track_index].bars[bar_index].note_count
        }
        self.pinned_ticks = self._find_pinned_ticks()

    def _get_bar_key(self, track_index: int, bar_index: int) -> Hashable:
        """Equal for bars with the same rhythm and frets, in one track or in tracks that double each other."""
        track = self.track_encodings[track_index].track
        voices = tuple(
            tuple(
                (beat.duration, *((n.string, n.fret, n.dead) for n in beat.notes)) for beat in voice if not beat.grace
            )
            for voice in track.bars[bar_index].voices
        )
        return track.drums, track.open_pitches, self.song.bar_ticks(bar_index), voices

    def _find_pinned_ticks(self) -> dict[Hashable, PinnedTicks]:
        pinned: dict[Hashable, PinnedTicks] = defaultdict(lambda: PinnedTicks(set(), set()))
        for (track_index, bar_index), bar_key in self.bar_keys.items():
            pinned[bar_key].onsets.update(find_fixed_onsets(self.song, track_index, bar_index))
            bar = self.song.tracks[track_index].bars[bar_index]
            main_voice = TrackBar((bar.voices[find_main_voice(bar)],))
            other_strings = {
                note.string
                for voice in bar.voices
                if voice is not main_voice.voices[0]
                for beat in voice
                for note in beat.notes
            }
            for tick, beat in main_voice.timed_beats():
                if beat.chord or beat.grace or any(note.bend or note.harmonic or note.tie for note in beat.notes):
                    pinned[bar_key].notes.add(tick)
                if any(note.tie for note in beat.notes):
                    pinned[bar_key].onsets.add(tick)
                if any(note.string in other_strings for note in beat.notes):  # the voices take turns on that string
                    pinned[bar_key].onsets.update((tick, tick + beat.ticks))
        for track_index in self.selection.track_indices:
            for voice_index in range(MAX_VOICES):
                for origin, tied in pairwise(list_voice_beats(self.song.tracks[track_index], voice_index)):
                    origin_key = self.bar_keys.get((track_index, origin.bar_index))
                    if origin_key and any(note.tie for note in tied.beat.notes):
                        pinned[origin_key].notes.add(origin.tick)
        return pinned

    def get_pitch_classes(self, bar_index: int) -> int | None:
        """Return the set of pitch classes that new notes in a bar may have, or None if the pitches are kept."""
        if "pitches" in self.params.keep:
            return None
        window = self._chroma[max(bar_index - _SCALE_WINDOW_BARS, 0) : bar_index + _SCALE_WINDOW_BARS + 1]
        pitch_classes = find_common_pitch_classes(window, _MIN_SCALE_SHARE)
        if pitch_classes.bit_count() < _MIN_SCALE_SIZE:
            pitch_classes |= (self.key or Key(0)).pitch_classes
        return pitch_classes

    def generate_take(self, model: Model, seed: int, on_bar: Callable[[], object]) -> TransformedScore:
        """`on_bar` is called once for each of `plan.bar_indices`."""
        sequence = _VariationSequence(self, model, seed, on_bar)
        sequence.start()
        if not sequence.is_finished:
            batch = DecodingBatch(model)
            batch.add_sequence(sequence)
            while batch:
                batch.decode_step()
        edited, remarks = self.song, []
        for track_index in self.selection.track_indices:
            track = self.song.tracks[track_index]
            bars = {
                index: apply_variation(track.bars[index], self._convert_positions(track_index, index, varied_beats))
                for index in self.selection.bar_indices
                if (varied_beats := sequence.variations.get(self.bar_keys.get((track_index, index))))
            }
            edited = replace_track(edited, track_index, replace_bars(track, bars))
            if edited.tracks[track_index] == track:
                remarks.append(f"track {track_index + 1} is unchanged; try a higher amount or another seed")
        edited, repair_remarks = repair_score(self.song, edited, self.selection)
        return TransformedScore(edited, [*remarks, *repair_remarks])

    def _convert_positions(self, track_index: int, bar_index: int, varied_beats: list[VariedBeat]) -> list[VariedBeat]:
        """The model plays a keyboard on a guitar's strings. Return positions on the track's own."""
        track, fretted_track = self.song.tracks[track_index], self.track_encodings[track_index].track
        if track.drums or has_fretboard(track):
            return varied_beats
        bar = track.bars[bar_index]
        beats = [beat for beat in bar.voices[find_main_voice(bar)] if not beat.grace]
        converted = []
        for varied in varied_beats:
            if varied.positions is not None:
                pitches = sorted(fretted_track.pitch(*position) for position in varied.positions)
                notes = sorted(beats[varied.source_index].notes, key=lambda note: note.fret)
                positions = [
                    (n.string, pitch - track.pitch(n.string, 0)) for n, pitch in zip(notes, pitches, strict=False)
                ]
                varied = varied._replace(positions=tuple(positions) if min(f for _, f in positions) >= 0 else None)
            converted.append(varied)
        return converted


class _VariationSequence(CompactSequence):
    """An edit whose token masks are derived from the original bars."""

    # Of the bar that is being decoded:
    _mask_steps: MaskSteps[None]
    _token_mask: int

    def __init__(self, generator: VariationGenerator, model: Model, seed: int, on_bar: Callable[[], object]) -> None:
        plan = generator.plan
        request = GenerationRequest(
            genre=None,
            tracks=(),
            bar_count=len(plan.bar_indices),
            sampling=generator.params.sampling,
            edit_context=plan.context,
            planner=plan.planner,
        )
        super().__init__(model.config, request, seed, on_bar)
        self._generator = generator
        self._seed = seed
        self.variations: dict[Hashable, list[VariedBeat]] = {}  # by bar key; empty if the bar is kept

    def decode_bar(self, plan: BarPlan) -> DecodingSteps:
        assert plan.fixed_bar is not None
        self._mask_steps = self._generate_bar_masks(
            self._generator.plan.bar_indices[len(self.bars)], plan.fixed_bar.timing.metre.ticks
        )
        self._token_mask = next(self._mask_steps)
        yield from super().decode_bar(plan._replace(scale=ALL_PITCH_CLASSES, replaced_track_bars=()))

    def _decode_token(self, token_mask: int, select_token: TokenSelector) -> Generator[None, Logits, int]:
        token = yield from super()._decode_token(self._token_mask, select_token)
        if token != BAR:
            self._token_mask = self._mask_steps.send(token)
        return token

    def _generate_bar_masks(self, bar_index: int, bar_ticks: int) -> MaskSteps[None]:
        generator = self._generator
        first_header_index = generator.plan.context.context_track_count
        for header_index, (track_index, encoding) in enumerate(generator.track_encodings.items(), first_header_index):
            bar = encoding.track.bars[bar_index]
            if not encoding.encoder.encode_bar(bar, bar_ticks):
                continue
            yield 1 << TOKEN_IDS["track"][header_index]
            bar_key = generator.bar_keys.get((track_index, bar_index))
            if bar_key and bar_key not in self.variations:
                self.variations[bar_key] = []
                voices = encoding.list_model_voices(bar)
                amount, keep, _ = generator.params
                edits = choose_edits(
                    voices[0], generator.pinned_ticks[bar_key], amount, keep, f"{self._seed} {bar_index}"
                )
                if edits and encoding.is_variable(voices[0], bar_ticks):
                    decoder = VariationBarDecoder(
                        encoding, voices, bar_ticks, edits, generator.get_pitch_classes(bar_index)
                    )
                    self.variations[bar_key] = yield from decoder.decode()
                    continue
            if varied_beats := self.variations.get(bar_key):
                bar = apply_variation(bar, varied_beats)
            tokens = encoding.encoder.encode_bar(TrackBar(tuple(encoding.list_model_voices(bar))), bar_ticks)
            grammar = self.window.grammar
            known_bar = grammar.known_track_bars.get(tokens)
            yield from force_tokens([grammar.references[known_bar]] if known_bar in grammar.references else tokens)
        yield 1 << BAR
