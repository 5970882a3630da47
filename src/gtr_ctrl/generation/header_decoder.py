"""Decoding a take's header: requested values are forced, and the model samples the others from masked sets."""

from collections.abc import Callable, Generator, Sequence

from gtr_ctrl.generation.band import is_guitar, needs_lead_guitar
from gtr_ctrl.generation.planning import Tonality
from gtr_ctrl.generation.request import LOW, FixedAttributes, GenerationRequest, Section, TrackSpec
from gtr_ctrl.generation.token_sampling import COMPACT_SAMPLING, SamplingParams, TokenPool
from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.models.subgenres import group_genres
from gtr_ctrl.score.instruments import (
    BASS,
    CLEAN,
    DEFAULT_PROGRAMS,
    DISTORTED,
    DRUMS,
    FIXED_PROGRAMS,
    GUITAR,
    INSTRUMENTS,
    LEAD,
    LEADS,
    PADS,
    RHYTHM,
    get_instrument_family,
    get_instrument_order,
    get_program_instrument,
)
from gtr_ctrl.score.sections import get_section_kind
from gtr_ctrl.score.tunings import BASS_TUNINGS, GUITAR_TUNINGS, TUNINGS, derive_bass_tuning
from gtr_ctrl.tokenization.compact.encoding import quantize_tempo
from gtr_ctrl.tokenization.compact.header import (
    Header,
    TrackHeader,
    encode_tuning,
    get_tuning_offset_token,
    get_tuning_transposition,
    wrap_transposition,
)
from gtr_ctrl.tokenization.compact.vocabulary import (
    MASK_BY_TYPE,
    MAX_TRACKS,
    MIDI_PROGRAMS,
    TOKEN_TYPES,
    TOKEN_VALUES,
    get_token_mask,
)

# The time signatures that the model may choose.
METRE_BEATS_MASK = get_token_mask("beats", range(1, 17))
METRE_UNIT_MASK = get_token_mask("unit", (2, 4, 8, 16))
_OPENING_UNIT_MASK = get_token_mask("unit", (2, 4, 8))  # 16 bars of 3/16 would last only a few seconds

_SWING_UNIT_MASK = get_token_mask("unit", [4])

_DEFAULT_SAMPLING = SamplingParams(temperature=1.0, min_p=0.05)
# A lower temperature suppresses instruments that do occur in a genre but that users do not expect (an oboe in punk).
_INSTRUMENT_SAMPLING = SamplingParams(temperature=0.6, min_p=0.05)
_TEMPO_POOL = TokenPool(MASK_BY_TYPE["tempo"], _DEFAULT_SAMPLING)  # any tempo ends the list of instruments
_INSTRUMENT_MASK = MASK_BY_TYPE["instrument"] | MASK_BY_TYPE["sound"]

_REQUEST_ONLY_GENRE = "exercise"
# Limits for an instrumentation that the model chooses.
_MAX_TRACKS_PER_INSTRUMENT = {DISTORTED: 2, CLEAN: 2, BASS: 1, DRUMS: 1, LEADS: 1, PADS: 1}
_FULL_BAND_TRACK_COUNT = 5  # from this count on, only bass and drums are added

_TRANSPOSITION_MASK = get_token_mask("shift", range(-5, 1))  # a tab above standard pitch implies a capo
_FLAT_TONICS = (1, 3, 6, 8, 10)
_EASY_TEMPO_MASK = get_token_mask("tempo", range(60, 161))

_GUITAR_TUNING_MASK = get_token_mask("tuning", [name for name, strings in GUITAR_TUNINGS.items() if len(strings) <= 7])
_TUNING_MASKS = {
    DISTORTED: _GUITAR_TUNING_MASK,
    CLEAN: _GUITAR_TUNING_MASK,
    BASS: get_token_mask("tuning", BASS_TUNINGS),
}
# Vocals and string sections are notated on a guitar's fretboard, which is never retuned for them.
_NON_GUITAR_TUNING_MASK = get_token_mask("tuning", ("standard", "seven-string"))
# Beginners, and users who request a key or chords, expect the usual chord shapes.
_COMMON_TUNING_MASK = get_token_mask("tuning", ("standard", "drop-d", "bass", "bass-drop-d"))

_PROGRAM_MASKS = {
    name: get_token_mask("sound", [program for program in MIDI_PROGRAMS if get_program_instrument(program) == name])
    for name in INSTRUMENTS
}
_PROGRAM_MASKS[DISTORTED] = get_token_mask("sound", (29, 30))  # program 31, guitar harmonics, is an effect
_PROGRAM_MASKS |= {name: get_token_mask("sound", [program]) for name, program in FIXED_PROGRAMS.items()}


class HeaderDecoder:
    """Decodes the header tokens for one request.

    `sample_token` samples one token of a bitmask, appends it to the sequence and returns it.
    """

    def __init__(
        self,
        request: GenerationRequest,
        genres: Sequence[str],
        sample_token: Callable[[int, SamplingParams, TokenPool | None], Generator[None, Logits, int]],
    ) -> None:
        self._request = request
        self._genres = genres
        self._sample_token = sample_token

    def decode(self) -> Generator[None, Logits]:
        """Decode the genre, song position, transposition, tracks, tempo and metre, in this order."""
        request = self._request
        if request.use_header_controls:
            yield from self._decode_controls()
        transposition = TOKEN_VALUES[(yield from self._decode_token(self._get_transposition_mask()))]
        if request.tracks:
            for index in request.header_order:
                track = request.tracks[index]
                yield from self._decode_token(get_token_mask("instrument", [get_instrument_family(track.instrument)]))
                yield from self._decode_track(track, transposition)
            yield from self._decode_token(self._get_tempo_mask())
        else:
            yield from self._decode_instrumentation_and_tempo(transposition)
        metre = request.fixed_attributes.metre
        yield from self._decode_token(get_token_mask("beats", [metre.beats]) if metre else METRE_BEATS_MASK)
        unit_mask = _SWING_UNIT_MASK if request.fixed_attributes.swing else _OPENING_UNIT_MASK
        yield from self._decode_token(get_token_mask("unit", [metre.unit]) if metre else unit_mask)

    def _decode_token(self, token_mask: int) -> Generator[None, Logits, int]:
        if self._request.is_plain_opening:
            return self._sample_token(token_mask, self._request.sampling.resolve_params(COMPACT_SAMPLING), None)
        if token_mask & _INSTRUMENT_MASK:
            return self._sample_token(token_mask, _INSTRUMENT_SAMPLING, _TEMPO_POOL)
        return self._sample_token(token_mask, _DEFAULT_SAMPLING, None)

    def _decode_controls(self) -> Generator[None, Logits]:
        is_plain_opening = self._request.is_plain_opening
        if self._request.genre is None:
            genre_indices = [
                self._genres.index(genre) for genre in group_genres(self._genres) if genre != _REQUEST_ONLY_GENRE
            ]
        else:
            genre_indices = [self._request.genre]
        genre_mask = get_token_mask("genre", genre_indices)
        if genre_mask and not (is_plain_opening and self._request.genre is None):
            yield from self._decode_token(genre_mask)
        # A short take should be a riff with all tracks, not the sparse opening of a song.
        form = self._request.musical_controls.form
        is_opening = is_plain_opening or (bool(form) and get_section_kind(form[0].name) == "intro")
        yield from self._decode_token(get_token_mask("place", ["opening" if is_opening else "section"]))

    def _decode_instrumentation_and_tempo(self, transposition: int) -> Generator[None, Logits]:
        """Let the model add tracks until it samples a tempo, which ends the list. It includes those of the form."""
        form = self._request.musical_controls.form
        pending_tracks = _list_named_tracks(form)
        needs_lead = needs_lead_guitar(form) and all(track.role != LEAD for track in pending_tracks)
        instruments: list[str] = []
        while True:
            token_mask = _get_next_instrument_mask(instruments)
            if pending_tracks:  # the next one cannot be skipped
                order = get_instrument_order(pending_tracks[0].instrument)
                token_mask &= get_token_mask("instrument", INSTRUMENTS[:order])
                if instruments or is_guitar(pending_tracks[0]):
                    token_mask |= get_token_mask("instrument", [INSTRUMENTS[order]])
            elif instruments:
                token_mask |= self._get_tempo_mask()
            token = yield from self._decode_token(token_mask)
            if TOKEN_TYPES[token] != "instrument":
                return
            track = TrackSpec(TOKEN_VALUES[token])
            if pending_tracks and get_instrument_family(pending_tracks[0].instrument) == track.instrument:
                track = pending_tracks.pop(0)
            if needs_lead:  # the first guitar accompanies a second one with the same sound
                pending_tracks.insert(0, TrackSpec(track.instrument, LEAD))
                track, needs_lead = track._replace(role=RHYTHM), False
            instruments.append(TOKEN_VALUES[token])
            yield from self._decode_track(track, transposition)

    def _decode_track(self, track: TrackSpec, transposition: int) -> Generator[None, Logits]:
        """Decode the tokens that follow a track's instrument token."""
        if track.instrument != DRUMS:
            yield from self._decode_tuning(track.instrument, transposition)
            yield from self._decode_token(_PROGRAM_MASKS[track.instrument])
            if track.role:
                yield from self._decode_token(get_token_mask("role", [track.role]))
        if self._request.use_header_controls and not self._request.is_plain_opening:
            yield from self._decode_token(get_token_mask("presence", ["throughout"]))

    def _decode_tuning(self, instrument: str, transposition: int) -> Generator[None, Logits]:
        fixed = self._request.fixed_attributes
        if fixed.tuning:
            for token in encode_tuning(_get_sounding_tuning(instrument, fixed.tuning, fixed.capo), transposition):
                yield from self._decode_token(1 << token)
            return
        controls = self._request.musical_controls
        tuning_mask = _TUNING_MASKS.get(get_instrument_family(instrument), _NON_GUITAR_TUNING_MASK)
        if controls.key or controls.all_chords or controls.difficulty == LOW:
            tuning_mask &= _COMMON_TUNING_MASK
        yield from self._decode_token(tuning_mask)
        if fixed.capo and (tuning_offset := get_capo(instrument, fixed.capo) - transposition):
            yield from self._decode_token(1 << get_tuning_offset_token(tuning_offset))

    def _get_tempo_mask(self) -> int:
        if tempo := self._request.fixed_attributes.tempo:
            return get_token_mask("tempo", [quantize_tempo(tempo)])
        return _EASY_TEMPO_MASK if self._request.musical_controls.difficulty == LOW else MASK_BY_TYPE["tempo"]

    def _get_transposition_mask(self) -> int:
        fixed = self._request.fixed_attributes
        if fixed.tuning or fixed.capo:
            # The model sees a capo as part of the tuning. A guitar with a capo is rarely tuned down.
            tuning_transposition = get_tuning_transposition(fixed.tuning) if fixed.tuning else 0
            return get_token_mask("shift", [wrap_transposition(tuning_transposition + fixed.capo)])
        key = Tonality.from_controls(self._request.musical_controls).key
        if not key:
            return _TRANSPOSITION_MASK
        # A requested key implies standard pitch, unless it lies one semitone below the open chord shapes.
        is_flat_key = key.tonic in _FLAT_TONICS and key.sharps < -2
        return get_token_mask("shift", [-1 if is_flat_key else 0])


def _list_named_tracks(form: Sequence[Section]) -> list[TrackSpec]:
    """Return the tracks that the sections of `form` name by instrument, in header order."""
    selectors = [direction.track for section in form for direction in section.tracks]
    tracks = [
        TrackSpec(selector.instrument, LEAD if selector.role == LEAD else None)
        for selector in selectors
        if selector.instrument != GUITAR
    ]
    if any(track.role for track in tracks):  # a lead needs a guitar to accompany it
        tracks[:0] = [track._replace(role=None) for track in tracks if track.role]
    return sorted(dict.fromkeys(tracks), key=lambda track: get_instrument_order(track.instrument))


def _get_next_instrument_mask(instruments: list[str]) -> int:
    """Return the instruments that may follow `instruments` in header order. The first one is always a guitar."""
    candidates = INSTRUMENTS[INSTRUMENTS.index(instruments[-1]) :] if instruments else (DISTORTED, CLEAN)
    is_full = len(instruments) >= _FULL_BAND_TRACK_COUNT
    allowed = [
        name
        for name in candidates
        if instruments.count(name) < _MAX_TRACKS_PER_INSTRUMENT[name] and (not is_full or name in (BASS, DRUMS))
    ]
    return get_token_mask("instrument", allowed)


def get_capo(instrument: str, capo: int) -> int:
    """Return the capo fret of one instrument when the guitars use `capo`."""
    return 0 if instrument in (BASS, DRUMS) else capo


def _get_sounding_tuning(instrument: str, guitar_tuning: tuple[int, ...], capo: int) -> tuple[int, ...]:
    if instrument == DRUMS:
        return ()
    if instrument == BASS:
        return derive_bass_tuning(guitar_tuning)
    return tuple(pitch + capo for pitch in guitar_tuning)


def build_unprompted_tracks(header: Header, fixed: FixedAttributes) -> tuple[TrackHeader, ...]:
    """Return a track for each instrument that is missing from `header`, up to MAX_TRACKS in total."""
    present_instruments = {track.instrument for track in header.tracks}
    transposition = 0 if fixed.capo else header.global_transposition
    guitar_tuning = fixed.tuning or tuple(pitch + transposition for pitch in TUNINGS["standard"])
    tracks = [
        TrackHeader(name, _get_sounding_tuning(name, guitar_tuning, fixed.capo), DEFAULT_PROGRAMS[name])
        for name in INSTRUMENTS
        if name not in present_instruments
    ]
    return tuple(tracks[: MAX_TRACKS - len(header.tracks)])
