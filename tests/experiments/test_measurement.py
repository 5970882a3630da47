import math
from types import SimpleNamespace

import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.experiments import cache
from gtr_ctrl.experiments.baselines import find_band
from gtr_ctrl.experiments.likelihood import measure_likelihoods
from gtr_ctrl.experiments.measurement import SampleMeasurer, normalize_score
from gtr_ctrl.experiments.songs import HeldOutSongs
from gtr_ctrl.tokenization.registry import get_tokenizer
from tests.support.builders import make_band_song, make_bar, make_quarter_notes, make_song, make_track


def test_real_song_must_have_exactly_the_instruments_of_a_band():
    guitar, bass, drums = make_band_song(0, 1).tracks
    clean_guitar = make_track(*guitar.bars, program=25)
    assert find_band(make_song(drums, guitar, bass, make_track(make_bar()))) == "dg-b-d"
    assert find_band(make_song(clean_guitar, bass, drums)) == "cg-b-d"
    assert find_band(make_song(guitar, guitar, drums)) is None


def test_transcriptions_of_one_song_count_once(metal_corpus, monkeypatch):
    corpus = Corpus(metal_corpus)
    first_song, second_song = corpus.songs[:2]
    monkeypatch.setattr(corpus, "get_split", lambda _: [first_song, first_song._replace(artist="Cover"), second_song])
    assert sorted(song.path for song in HeldOutSongs(corpus, 0).distinct_songs) == [first_song.path, second_song.path]


def test_uip_by_class_ignores_a_second_track_of_a_prompted_class():
    guitar, bass, drums = make_band_song(0, 2).tracks
    song = make_song(guitar, guitar, make_track(*guitar.bars, program=25), bass, drums)
    metrics = SampleMeasurer(2, SimpleNamespace(digest="")).measure_score(song, "dg-b-d")
    assert (metrics.pip, metrics.uip, metrics.uip_classes) == (3 / 5, 2 / 5, 1 / 5)


def test_normalization_removes_the_midi_program():
    nylon_song, jazz_song = (make_song(make_track(make_quarter_notes(0, 1, 2, 3), program=n)) for n in (24, 26))
    assert normalize_score(nylon_song) == normalize_score(jazz_song)


def test_untrained_bits_are_uniform_over_the_allowed_tokens(metal_corpus, tmp_path, monkeypatch):
    model = gtr_ctrl.Model()
    corpus = Corpus(metal_corpus)
    score = make_band_song(0, 2)
    monkeypatch.setattr(corpus, "load_score", lambda _: score)
    (likelihood,) = measure_likelihoods(model, HeldOutSongs(corpus, 0, subset_size=1), cache.ResultCache(tmp_path))
    scoring_input = get_tokenizer("compact").build_scoring_input(score, 0, context_length=1024, variant="")
    ((window, first_index),) = scoring_input.windows
    expected_bits = sum(math.log2(mask.bit_count()) for mask in window.allowed_tokens[first_index:-1])
    assert likelihood.untrained_bits == pytest.approx(expected_bits)
    float32_bits = gtr_ctrl.evaluate(score, likelihood=True, genre="metal")["bits"]
    assert likelihood.bits == pytest.approx(float32_bits, rel=0.01)


def test_cache_resumes_after_an_interruption_and_recomputes_a_corrupt_file(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_SAVE_INTERVAL_SECONDS", 0)
    computed_items = []

    def compute_squares(interrupted_item=None):
        def iter_squares(items):
            for item in items:
                if item == interrupted_item:
                    raise KeyboardInterrupt
                computed_items.append(item)
                yield item**2

        return cache.ResultCache(tmp_path).compute_results("squares", None, {"a": 1, "b": 2, "c": 3}, iter_squares, int)

    with pytest.raises(KeyboardInterrupt):
        compute_squares(interrupted_item=3)
    assert compute_squares() == [1, 4, 9]
    assert computed_items == [1, 2, 3]
    (cache_path,) = tmp_path.iterdir()
    cache_path.write_bytes(cache_path.read_bytes()[:-2])
    assert compute_squares() == [1, 4, 9]
