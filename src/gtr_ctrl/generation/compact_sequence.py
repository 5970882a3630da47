"""Decoding one take in compact tokens: its header, its context window, and its final Score."""

from collections.abc import Callable
from functools import partial

from gtr_ctrl.generation.arpeggios import mark_arpeggios
from gtr_ctrl.generation.band import describe_band
from gtr_ctrl.generation.bar_decoder import BarDecoder, BarDecodingContext, DecodedBar
from gtr_ctrl.generation.guidance import ClassifierFreeGuidance, get_genre_guidance
from gtr_ctrl.generation.header_decoder import HeaderDecoder, build_unprompted_tracks, get_capo
from gtr_ctrl.generation.planning import plan_bars
from gtr_ctrl.generation.request import BarPlan, GenerationRequest
from gtr_ctrl.generation.resampling import PhraseResampler
from gtr_ctrl.generation.sequence import DecodingSteps, SequenceState
from gtr_ctrl.models.config import ModelConfig
from gtr_ctrl.score import Score, TempoChange, replace
from gtr_ctrl.score.instruments import BASS, DRUMS
from gtr_ctrl.tokenization.compact.context_window import ContextWindow, WindowCheckpoint
from gtr_ctrl.tokenization.compact.encoding import EncodedBar, decode_score
from gtr_ctrl.tokenization.compact.header import Header


class CompactSequence(SequenceState):
    """One take in compact tokens, either new or inside the request's `edit_context`."""

    window: ContextWindow
    # Set once the header is decoded:
    header: Header
    _bar_context: BarDecodingContext
    _bar_checkpoint: WindowCheckpoint  # at the start of the bar that is being decoded
    _phrase_start: tuple[int, WindowCheckpoint]  # the bar count and the window at the last `start_phrase`

    def __init__(
        self, config: ModelConfig, request: GenerationRequest, seed: int, on_bar: Callable[[], object]
    ) -> None:
        super().__init__(config, request, seed, on_bar)
        self.window = ContextWindow(None, request.musical_controls.build_conditioning(0), request.style_prompt)
        self.bars: list[DecodedBar] = []

    def to_score(self) -> Score:
        bar_controls = [bar.conditioning.track_controls for bar in self.bars]
        score = mark_arpeggios(
            self._decode_partial_score(), self.header, bar_controls, self._request.use_track_defaults
        )
        if self._request.edit_context:
            return score
        fixed = self._request.fixed_attributes
        tracks = []
        for track, track_header, capo in zip(
            score.tracks, self.header.all_tracks, self._bar_context.capos, strict=True
        ):
            tuning = tuple(pitch - capo for pitch in track.tuning)
            if fixed.tuning and track_header.instrument not in (BASS, DRUMS):
                tuning = fixed.tuning  # for a string tuned far from standard, the header keeps only the pitch class
            tracks.append(replace(track, tuning=tuning, capo=capo))
        header_order = self._request.header_order
        requested_tracks = [tracks[header_order.index(index)] for index in range(len(header_order))]
        other_tracks = [track for track in tracks[len(header_order) :] if any(bar.voices for bar in track.bars)]
        tempo = TempoChange(float(fixed.tempo)) if fixed.tempo else score.tempo
        return replace(score, tracks=(*requested_tracks, *other_tracks), tempo=tempo)

    def get_guidance(self) -> ClassifierFreeGuidance | None:
        """By default edits are unguided, because the existing song specifies the style better than its genre does."""
        scale = self._request.sampling.guidance
        if scale is None and self._request.edit_context:
            return None
        return get_genre_guidance(len(self.bars), self.window.rows[-1], scale)

    def decode_bar(self, plan: BarPlan) -> DecodingSteps:
        """Append one bar to `bars`."""
        self._slide_if_full()
        self._bar_checkpoint = self.window.save_checkpoint()
        bar = yield from BarDecoder(self._bar_context, self.window, plan, self.bars).decode()
        self.bars.append(bar)

    def start_phrase(self) -> None:
        self._phrase_start = len(self.bars), self.window.save_checkpoint()

    def replace_phrase(self, bars: list[DecodedBar]) -> None:
        bar_count, checkpoint = self._phrase_start
        self.bars = self.bars[:bar_count] + bars
        self.window = checkpoint.restore_window()
        self.revision += 1
        for bar in bars:
            self._slide_if_full()
            self.window.append_bar(EncodedBar.from_parsed_bar(bar.parsed_bar), bar.conditioning)

    def _slide_if_full(self) -> None:
        """Slide the window if the next bar might not fit."""
        context_length = self._config.network.context_length
        if self.window.is_full(context_length):
            self.window = self.window.slide(context_length)
            self.revision += 1

    def _rewind_window(self) -> None:
        """Remove the rows of the bar that is being decoded. The earlier rows stay the same, and so stay cached."""
        self._bar_checkpoint.restore_window()
        self.revision += 1

    def _decode(self) -> DecodingSteps:
        request = self._request
        yield from self._decode_header()
        self.genre = self.header.genre
        self._bar_context = BarDecodingContext(
            request,
            self.header,
            self._get_capos(),
            self._sampler,
            self._decode_token,
            self._rewind_window,
            self._config.network.has_track_controls,
        )
        # The new window starts with the same header rows, so the cache stays valid and `revision` is unchanged.
        self.window = self._build_window()
        planner = request.planner or partial(
            plan_bars, request.musical_controls, request.bar_count, band=describe_band(request, self.header)
        )
        yield from PhraseResampler(self, request).decode(planner(self._decode_partial_score), self._on_bar)

    def _decode_header(self) -> DecodingSteps:
        request = self._request
        if request.edit_context:
            header = request.edit_context.header._replace(genre=request.genre)
        else:
            yield from HeaderDecoder(request, self._config.genres, self._sample_token).decode()
            header = self.window.grammar.header
        unprompted_tracks = build_unprompted_tracks(header, request.fixed_attributes) if request.unconstrained else ()
        self.header = header._replace(unprompted_tracks=unprompted_tracks)

    def _get_capos(self) -> list[int]:
        capos = [get_capo(track.instrument, self._request.fixed_attributes.capo) for track in self.header.all_tracks]
        if edit_context := self._request.edit_context:
            track_count = len(self.header.tracks)
            capos[:track_count] = edit_context.capos[:track_count]
        return capos

    def _build_window(self) -> ContextWindow:
        """Return a window with the header, and an edit's suffix bars and latest prefix bars."""
        window = ContextWindow(
            self.header, self._request.musical_controls.build_conditioning(0), self._request.style_prompt
        )
        if edit_context := self._request.edit_context:
            window.add_suffix_context(edit_context.suffix_bars, self._config.network.context_length)
            for bar, conditioning in edit_context.prefix_bars:
                window.append_bar(bar, conditioning)
        return window

    def _decode_partial_score(self) -> Score:
        return decode_score(self.header, [bar.parsed_bar for bar in self.bars])
