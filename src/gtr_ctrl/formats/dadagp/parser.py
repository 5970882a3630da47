"""A lenient parser from DadaGP tokens to bars of timed events. Ticks here are the format's, 960 to a quarter note.

It accepts the output of models and of manual editing: unknown and malformed tokens are skipped.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.formats.dadagp.effects import EffectToken
from gtr_ctrl.score.duration import COARSE_TICK, COARSE_TICKS_PER_QUARTER, MAX_BAR_TICKS
from gtr_ctrl.score.instruments import BASS, DRUMS

_NOTE_OR_REST = re.compile(r"\w+:(?:rest|note:s([1-7]):f(-?[0-9]{1,3})|note:([0-9]{1,3}))")  # string, fret, drum
_NUMERIC_TOKEN = re.compile(r"(?:wait|tempo|downtune):(-?[0-9]{1,9})")
_MAX_DOWNTUNE = 36  # semitones, in either direction
_MAX_DRUM_NUMBER = 127


class TokenNote(NamedTuple):
    fret: int  # for a drum, its MIDI number
    effects: list[EffectToken]

    @property
    def is_tie(self) -> bool:
        """A note is either a tie or dead; the last such token decides."""
        note_types = [effect.text for effect in self.effects if effect.text in ("tie", "dead")]
        return bool(note_types) and note_types[-1] == "tie"


class TokenTempo(NamedTuple):
    tick: int
    prefix: str  # of the preceding note or rest
    effect: EffectToken


@dataclass(slots=True)
class TokenBeat:
    """The notes and beat effects of one prefix at one tick. A rest has no notes."""

    notes: dict[int, TokenNote] = field(default_factory=dict)  # by string number or drum number
    effects: list[EffectToken] = field(default_factory=list)


@dataclass(slots=True)
class TokenBar:
    """The events between two `new_measure` tokens."""

    length: int = 0  # ticks; while the bar is being parsed, the current tick
    attributes: list[EffectToken] = field(default_factory=list)  # the `measure:` tokens
    beats: dict[str, dict[int, TokenBeat]] = field(default_factory=dict)  # by prefix, then by tick
    tempos: list[TokenTempo] = field(default_factory=list)


class TokenParser:
    """Parses `tokens`, up to `end`, into `bars`, the initial `tempo` in BPM and the `downtune` in semitones."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self.tempo = 120
        self.downtune = 0
        self.bars: list[TokenBar] = []
        self._last_onset_interval = COARSE_TICKS_PER_QUARTER // 2
        self._beat_count = 0
        self._start_bar()
        for token in map(str.lower, tokens):
            if token == "end":
                break
            self._parse_token(token)
        self._finish_bar()

    def _start_bar(self) -> None:
        self._bar = TokenBar()
        self._last_onset_tick = -1
        self._last_prefix = ""
        self._last_effect: EffectToken | None = None  # receives `param:` tokens
        # The effect lists of the last note and beat since the last wait, if any.
        self._note_effects: list[EffectToken] | None = None
        self._beat_effects: list[EffectToken] | None = None
        # Effects that had no such note or beat. They apply to the next one.
        self._pending_note_effects: list[EffectToken] = []
        self._pending_beat_effects: list[EffectToken] = []

    def _parse_token(self, token: str) -> None:
        token_type, _, text = token.partition(":")
        if token_type in constants.PROGRAMS and (match := _NOTE_OR_REST.fullmatch(token)):
            self._add_note_or_rest(token_type, *match.groups())
        elif token_type == "nfx":
            self._last_effect = EffectToken(text, [])
            effects = self._pending_note_effects if self._note_effects is None else self._note_effects
            effects.append(self._last_effect)
        elif token_type == "bfx":
            self._last_effect = EffectToken(text, [])
            effects = self._pending_beat_effects if self._beat_effects is None else self._beat_effects
            effects.append(self._last_effect)
            if text.startswith("tempo_"):
                self._bar.tempos.append(TokenTempo(self._bar.length, self._last_prefix, self._last_effect))
        elif token_type == "param" and self._last_effect:
            self._last_effect.parameters.append(text)
        elif token_type == "measure":
            self._bar.attributes.append(EffectToken(text, []))
        elif token == "new_measure":
            self._finish_bar()
        elif match := _NUMERIC_TOKEN.fullmatch(token):
            self._apply_numeric_token(token_type, int(match[1]))

    def _apply_numeric_token(self, token_type: str, value: int) -> None:
        if token_type == "wait" and value > 0:
            self._bar.length += value
            self._last_effect = self._note_effects = self._beat_effects = None
        elif token_type == "tempo" and value > 0 and not self.bars:
            self.tempo = min(value, constants.MAX_BPM)
        elif token_type == "downtune" and abs(value) <= _MAX_DOWNTUNE and not self.bars:
            self.downtune = value

    def _add_note_or_rest(self, prefix: str, string: str | None, fret: str | None, drum: str | None) -> None:
        if not _is_valid_for_prefix(prefix, string, drum):
            return
        tick = self._bar.length
        beats = self._bar.beats.setdefault(prefix, {})
        if tick not in beats:
            self._beat_effects = self._pending_beat_effects
            self._pending_beat_effects = []
            beats[tick] = TokenBeat(effects=self._beat_effects)
            self._beat_count += 1
            limits.check_limit("beats", self._beat_count)
        if 0 <= self._last_onset_tick < tick:
            self._last_onset_interval = tick - self._last_onset_tick
        self._last_onset_tick = tick
        self._last_prefix = prefix
        self._last_effect = None
        self._note_effects = self._pending_note_effects
        self._pending_note_effects = []
        if note_key := string or drum:
            beats[tick].notes.setdefault(int(note_key), TokenNote(int(fret or note_key), self._note_effects))

    def _finish_bar(self) -> None:
        bar = self._bar
        if bar.length == self._last_onset_tick:  # no wait follows the last onset, so its duration is unknown
            bar.length += self._last_onset_interval
        if bar.length * COARSE_TICK > MAX_BAR_TICKS:
            raise TabError(f"bar {len(self.bars) + 1} lasts more than 128 whole notes; correct its wait tokens")
        if bar.length:
            self.bars.append(bar)
            limits.check_limit("bars", len(self.bars))
        self._start_bar()


def _is_valid_for_prefix(prefix: str, string: str | None, drum: str | None) -> bool:
    if prefix == DRUMS:
        return string is None and int(drum or 0) <= _MAX_DRUM_NUMBER
    return drum is None and not (prefix == BASS and string == "7")
