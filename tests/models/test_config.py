import pickle

import msgspec
import pytest

from gtr_ctrl.models.config import COMPACT, DADAGP, Architecture, NetworkConfig
from gtr_ctrl.models.serialization import CorruptModelError, read_config


@pytest.mark.parametrize(
    ("stored_fields", "architecture", "tokenizer_id"),
    [
        ({}, Architecture.DECODER, COMPACT),
        ({"memory": 8}, Architecture.TRANSFORMER_XL, DADAGP),
        ({"encodes": "compact"}, Architecture.ENCODER, COMPACT),
        ({"encodes": "dadagp"}, Architecture.ENCODER, DADAGP),
    ],
)
def test_architecture_and_tokenizer_follow_from_stored_fields(stored_fields, architecture, tokenizer_id):
    config = msgspec.convert({"layers": 1, "width": 64, "heads": 1, "context": 8, **stored_fields}, NetworkConfig)
    assert config.architecture is architecture
    assert config.required_tokenizer_id == tokenizer_id


def test_invalid_config_raises_a_picklable_error(tmp_path):
    (tmp_path / "model.json").write_text("{")
    with pytest.raises(CorruptModelError, match=r"model\.json") as raised:
        read_config(tmp_path)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
