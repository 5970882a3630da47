"""The DadaGP tokens that add nothing to the current onset. A weak model would otherwise repeat them without end."""

from collections import defaultdict

from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.dadagp import MASK_BY_TYPE, TOKEN_IDS, TOKEN_TYPES, TOKENS

_DRUM_NOTE_MASK = to_bitmask(token for name, token in TOKEN_IDS.items() if name.startswith("drums:note:"))
_MAX_SIMULTANEOUS_DRUMS = 7  # Guitar Pro 5 stores each on one of its strings
_MAX_PARAMETER_COUNT = 32  # of one effect. A curve has 13 positions, each with a value and a distance.


def _get_string_name(token: int) -> str:
    """Return a note token without its fret, such as "bass:note:s3". Drums and rests have no fret."""
    return TOKENS[token].partition(":f")[0]


_MASK_BY_STRING: dict[str, int] = defaultdict(int)
for _token, _token_type in enumerate(TOKEN_TYPES):
    if _token_type in ("note", "rest"):
        _MASK_BY_STRING[_get_string_name(_token)] |= 1 << _token


class OnsetState:
    """The tokens since the last `wait` or `new_measure`. A string sounds once, and a note takes each effect once."""

    def __init__(self) -> None:
        self._reset_masks()

    def get_banned_mask(self) -> int:
        banned_mask = self._note_mask | self._effect_mask
        if (self._note_mask & _DRUM_NOTE_MASK).bit_count() >= _MAX_SIMULTANEOUS_DRUMS:
            banned_mask |= _DRUM_NOTE_MASK
        if self._parameter_count >= _MAX_PARAMETER_COUNT:
            banned_mask |= MASK_BY_TYPE["param"]
        return banned_mask

    def append_token(self, token: int) -> None:
        match TOKEN_TYPES[token]:
            case "note" | "rest":
                self._note_mask |= _MASK_BY_STRING[_get_string_name(token)]
                self._effect_mask = 0
            case "nfx" | "bfx" | "measure":
                self._effect_mask |= 1 << token
                self._parameter_count = 0
            case "param":
                self._parameter_count += 1
            case _:
                self._reset_masks()

    def _reset_masks(self) -> None:
        self._note_mask = 0
        self._effect_mask = 0  # since the last note or rest
        self._parameter_count = 0  # of the last effect
