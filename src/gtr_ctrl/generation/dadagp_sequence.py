"""Decoding one take with a DadaGP model, using the paper's nucleus sampling.

Masks enforce the token order and the requested instruments, and ban the tokens that add nothing to an onset. No
playability constraint is applied.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence

from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.formats.dadagp.reader import tokens_to_score
from gtr_ctrl.generation.dadagp_onset import OnsetState
from gtr_ctrl.generation.guidance import ClassifierFreeGuidance, build_guidance
from gtr_ctrl.generation.request import FixedAttributes, GenerationRequest, MusicalControls
from gtr_ctrl.generation.sequence import DecodingSteps, SequenceState
from gtr_ctrl.generation.token_sampling import DADAGP_SAMPLING
from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.models.config import ModelConfig
from gtr_ctrl.score import Score
from gtr_ctrl.score.duration import COARSE_TICKS_PER_QUARTER
from gtr_ctrl.score.instruments import get_instrument_family
from gtr_ctrl.tokenization import dadagp
from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.tokenization.dadagp import BAR, END, MASK_BY_TYPE, TOKEN_IDS, TOKEN_TYPES, TOKENS, UNKNOWN, DadaGPWindow

_CONTROL_TOKEN_MASK = (
    MASK_BY_TYPE["genre"] | MASK_BY_TYPE["prefix"] | to_bitmask((TOKEN_IDS["inst_start"], TOKEN_IDS["inst_end"]))
)
# DadaGP tokens do not state a bar's length. These limits guarantee that every bar terminates.
_MAX_BAR_TICKS = 16 * COARSE_TICKS_PER_QUARTER
_MAX_BAR_TOKENS = 2000
_HEADER_MASKS = (
    1 << TOKEN_IDS["artist:unknown"],
    MASK_BY_TYPE["downtune"],
    MASK_BY_TYPE["tempo"],
    1 << TOKEN_IDS["start"],
    1 << BAR,
)


def _get_track_prefixes(instruments: Iterable[str]) -> list[str]:
    """Return a DadaGP track prefix, such as "distorted0", for each instrument, in vocabulary order."""
    counts = Counter(map(get_instrument_family, instruments))
    for name, count in counts.items():
        if count > (max_count := len(constants.PREFIXES[name])):
            raise RequestError(
                f"a DadaGP model supports at most {max_count} of {name}, but {count} were requested; request fewer",
                parameter="instruments",
            )
    return [prefix for name, prefixes in constants.PREFIXES.items() for prefix in prefixes[: counts[name]]]


def drop_control_tokens(rows: Sequence[FeatureRow]) -> list[FeatureRow]:
    return [row for row in rows if not _CONTROL_TOKEN_MASK >> row[0] & 1]


def _select_variant(config: ModelConfig, request: GenerationRequest) -> str:
    """Return the variant whose control tokens open the take."""
    if config.variant != dadagp.ALL_VARIANTS:
        if request.variant not in (None, config.variant):
            raise RequestError(f"the model is {config.variant}, so it cannot sample as {request.variant}")
        return config.variant
    if request.variant:
        return request.variant
    if not request.use_header_controls:
        return dadagp.UNCONDITIONAL
    if request.genre is None:
        return dadagp.INST if request.tracks else dadagp.UNCONDITIONAL
    if request.tracks and request.unconstrained:
        raise RequestError(
            t"this model takes control tokens for {Parameter('genre')} or {Parameter('instruments')}, not both; "
            t"omit one, or omit {Parameter('unconstrained')} so that a mask selects the instruments"
        )
    return dadagp.GENRE


class DadaGPSequence(SequenceState):
    """One take in DadaGP tokens. Raises RequestError for any control other than the genre and the instruments."""

    window: DadaGPWindow

    def __init__(
        self, config: ModelConfig, request: GenerationRequest, seed: int, on_bar: Callable[[], object]
    ) -> None:
        super().__init__(config, request, seed, on_bar)
        if (
            request.fixed_attributes != FixedAttributes()
            or request.musical_controls != MusicalControls()
            or any(track.role or any(track.controls) for track in request.tracks)
        ):
            raise RequestError("a DadaGP model accepts only a genre and instruments; omit the other controls")
        self._track_prefixes = _get_track_prefixes(track.instrument for track in request.tracks)
        self._variant = _select_variant(config, request)
        self._params = request.sampling.resolve_params(DADAGP_SAMPLING)
        self._guidance: ClassifierFreeGuidance | None = None  # set once the control tokens are decoded
        self._has_note = bool(request.prompt_tokens)
        self._onset = OnsetState()
        masks_instruments = self._track_prefixes and not request.unconstrained
        self.window = DadaGPWindow(self._track_prefixes if masks_instruments else constants.PROGRAMS)

    def to_score(self) -> Score:
        return tokens_to_score(TOKENS[token] for (token,) in self.window.rows[1:])

    def get_guidance(self) -> ClassifierFreeGuidance | None:
        return self._guidance

    def _decode(self) -> DecodingSteps:
        yield from self._decode_control_tokens()
        scale = self._request.sampling.guidance
        if scale is not None and drop_control_tokens(self.window.rows) != self.window.rows:
            self._guidance = build_guidance(scale, drop_control_tokens)
        prompt = dadagp.convert_tokens_to_ids(self._request.prompt_tokens)
        for token in prompt:
            self.window.append_token(token)
            self._onset.append_token(token)
        if not prompt:
            for token_mask in _HEADER_MASKS:
                yield from self._sample_from_mask(token_mask)
        complete_bar_count = max(prompt.count(BAR) - 1, 0)
        for _ in range(complete_bar_count, self._request.bar_count):
            yield from self._decode_bar()
            self._on_bar()

    def _sample_from_mask(self, token_mask: int) -> Generator[None, Logits, int]:
        return self._sample_token(token_mask, self._params)

    def _decode_bar(self) -> DecodingSteps:
        """A bar may end only when it has a duration and the take has a note."""
        ticks = 0
        token_count = 0
        while True:
            required_mask = 0
            if not self._has_note:
                required_mask = MASK_BY_TYPE["note"]
            elif not ticks:
                required_mask = MASK_BY_TYPE["wait"]

            token_mask = self.window.allowed_tokens[-1] & ~(1 << END | 1 << UNKNOWN | self._onset.get_banned_mask())
            if ticks >= _MAX_BAR_TICKS or token_count >= _MAX_BAR_TOKENS:
                token_mask &= required_mask or 1 << BAR
            if required_mask:
                token_mask &= ~(1 << BAR)

            token = yield from self._sample_from_mask(token_mask)
            self._onset.append_token(token)
            if token == BAR:
                return
            token_count += 1
            if TOKEN_TYPES[token] == "note":
                self._has_note = True
            elif TOKEN_TYPES[token] == "wait":
                ticks += int(TOKENS[token].removeprefix("wait:"))

    def _decode_control_tokens(self) -> DecodingSteps:
        """Force the requested control tokens of the variant, or sample them if none were requested."""
        variant = self._variant
        genre_indices = range(len(self._config.genres))
        if variant == dadagp.INST and not self._track_prefixes:
            yield from self._sample_from_mask(1 << TOKEN_IDS["inst_start"])
            token = yield from self._sample_from_mask(MASK_BY_TYPE["prefix"])
            while TOKEN_TYPES[token] == "prefix":
                later_prefix_mask = MASK_BY_TYPE["prefix"] >> (token + 1) << (token + 1)
                token = yield from self._sample_from_mask(later_prefix_mask | 1 << TOKEN_IDS["inst_end"])
        elif variant == dadagp.GENRE and self.genre is None and genre_indices:
            genre_tokens = dadagp.build_control_tokens(variant, (), genre_indices)
            token = yield from self._sample_from_mask(to_bitmask(dadagp.convert_tokens_to_ids(genre_tokens)))
            self.genre = token - TOKEN_IDS["genre:0"]
        else:
            requested_genres = [] if self.genre is None else [self.genre]
            control_tokens = dadagp.build_control_tokens(variant, self._track_prefixes, requested_genres)
            for token in dadagp.convert_tokens_to_ids(control_tokens):
                self.window.append_token(token)
