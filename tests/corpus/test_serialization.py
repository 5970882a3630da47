import pytest

from gtr_ctrl.corpus.serialization import deserialize_bar_sample, deserialize_score, serialize_score
from gtr_ctrl.score import replace
from tests.support.builders import make_band_song


@pytest.mark.parametrize(("bar_count", "step"), [(5, 1), (15, 1), (16, 2), (43, 5)])
def test_bar_sample_equals_evenly_spaced_bars_of_the_whole_score(bar_count, step):
    score = make_band_song(1, length=bar_count)
    data = serialize_score(score)
    tracks = tuple(replace(track, bars=track.bars[::step]) for track in score.tracks)
    assert deserialize_score(data) == score
    assert deserialize_bar_sample(data, 8) == replace(score, bars=score.bars[::step], tracks=tracks)
