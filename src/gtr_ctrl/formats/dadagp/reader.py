"""Reads DadaGP text as a Score."""

from collections.abc import Iterable

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats.approximations import decode_endings
from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.formats.dadagp.parser import TokenBar, TokenParser
from gtr_ctrl.formats.dadagp.rhythm import infer_metre
from gtr_ctrl.formats.dadagp.track_reader import read_track
from gtr_ctrl.score import Bar, Credits, Score, TempoChange, replace
from gtr_ctrl.score.duration import COARSE_TICK, COARSE_TICKS_PER_QUARTER
from gtr_ctrl.score.midi_channels import assign_channels

_LOWERCASE_DIRECTIONS = {token.lower(): name for token, name in constants.DIRECTIONS.items()}
_UNKNOWN_ARTISTS = ("", "unknown", "unknown_artist")
_MAX_REPEATS = 99


def read_score(data: bytes, charset: str | None) -> Score:
    """Parse `data`. `charset` is ignored: tokens are ASCII, and the artist's name, the only free text, is UTF-8."""
    text = data.decode("utf-8-sig", "replace")
    tokens = text.split()
    if "start" not in tokens and not any(token.lower() == "new_measure" for token in tokens):
        raise TabError("it is neither a Guitar Pro file nor whole DadaGP text: it has no start or new_measure token")
    artist_token = tokens[0]
    first_line = text.strip().splitlines()[0].strip()
    if first_line.startswith("artist:") and "downtune:" not in first_line:  # on its own line, it may contain spaces
        artist_token = first_line
        tokens = tokens[len(first_line.split()) :]
    artist = artist_token.partition("artist:")[2].strip()
    score = tokens_to_score(tokens)
    return score if artist in _UNKNOWN_ARTISTS else replace(score, credits=Credits(artist=artist))


def tokens_to_score(tokens: Iterable[str]) -> Score:
    """Return the Score of `tokens`, with a track for each prefix that has notes, and at least one track and one bar."""
    parser = TokenParser(tokens)
    token_bars = parser.bars or [TokenBar(length=4 * COARSE_TICKS_PER_QUARTER)]
    active_prefixes = {
        prefix
        for token_bar in token_bars
        for prefix, beats in token_bar.beats.items()
        if any(beat.notes for beat in beats.values())
    }
    prefixes = [prefix for prefix in constants.PROGRAMS if prefix in active_prefixes] or ["clean0"]
    bars = tuple(_read_bar(token_bar, prefixes) for token_bar in token_bars)
    tracks = tuple(read_track(prefix, token_bars, bars, parser.downtune) for prefix in prefixes)
    return Score(bars, assign_channels(tracks), TempoChange(float(parser.tempo)))


def _read_bar(token_bar: TokenBar, prefixes: list[str]) -> Bar:
    # Reversed, so that the first of several tokens with one name wins.
    values = {attribute.name: attribute.arguments[0] for attribute in reversed(token_bar.attributes)}
    texts = {attribute.text for attribute in token_bar.attributes}
    repeat_plays = 0
    if "repeat_close" in values:
        repeat_plays = min(max(values["repeat_close"], 1), _MAX_REPEATS) + 1
    return Bar(
        infer_metre(token_bar.length),
        swing=constants.SWINGS.get(values.get("triplet_feel", 0)),
        tempos=_read_tempos(token_bar, prefixes),
        repeat_open="repeat_open" in values,
        repeat_plays=repeat_plays,
        endings=decode_endings(max(values.get("repeat_alternative", 0), 0)),
        directions=tuple(name for token, name in _LOWERCASE_DIRECTIONS.items() if token in texts),
    )


def _read_tempos(token_bar: TokenBar, prefixes: list[str]) -> tuple[TempoChange, ...]:
    tempos: list[TempoChange] = []
    for tick, prefix, effect in token_bar.tempos:
        if effect.name == "tempo_change" and (bpm := effect.arguments[0]) > 0:
            track_index = prefixes.index(prefix) if prefix in prefixes else 0
            tempos.append(TempoChange(float(min(bpm, constants.MAX_BPM)), tick * COARSE_TICK, track=track_index))
        elif effect.name == "tempo_interpolation" and tempos:
            tempos[-1] = replace(tempos[-1], ramp=1)
    return tuple(tempos)
