import hashlib

import pytest

from gtr_ctrl.models.config import DADAGP
from gtr_ctrl.tokenization import dadagp
from tests.support.builders import make_band_song


@pytest.mark.parametrize(
    ("variant", "controls"),
    [
        (dadagp.INST, ["inst_start", "distorted0", "bass", "drums", "inst_end"]),
        (dadagp.GENRE, ["genre:3"]),
        (dadagp.UNCONDITIONAL, []),
    ],
)
def test_encode_song_starts_with_the_control_tokens(variant, controls):
    tokens = dadagp.encode_song(make_band_song(1, 1), variant, [3])
    assert tokens[: len(controls) + 1] == [*controls, "artist:unknown"]


def test_vocabulary_covers_an_encoded_song():
    assert dadagp.UNKNOWN not in dadagp.convert_tokens_to_ids(dadagp.encode_song(make_band_song(1, 1), dadagp.INST, []))


def test_vocabulary_matches_stored_models():
    assert DADAGP == ("dadagp", 1)
    assert hashlib.sha256(repr(dadagp.TOKENS).encode()).hexdigest()[:12] == "0288b50822fe"
