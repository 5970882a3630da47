"""Consistency of the format table."""

from pathlib import Path

import pytest

from gtr_ctrl.formats import registry
from gtr_ctrl.formats.discovery import find_tabs
from tests.support.builders import list_onsets, make_band_song


@pytest.mark.parametrize("spec", registry.FORMATS.values(), ids=registry.FORMATS)
def test_each_suffix_selects_its_own_format(spec):
    for suffix in spec.suffixes:
        assert registry.get_format_from_path(Path(f"song{suffix.upper()}")) == spec.name


@pytest.mark.parametrize("spec", registry.FORMATS.values(), ids=registry.FORMATS)
def test_saved_file_is_found_and_loaded_only_if_format_has_input_suffixes(tmp_path, spec):
    score = make_band_song(1, length=2)
    registry.save(score, tmp_path / f"song{spec.suffix}")
    onsets = [list_onsets(registry.load(path)) for path in find_tabs(tmp_path)]
    assert onsets == ([list_onsets(score)] if spec.input_suffixes else [])
