"""A sequence's tokens do not depend on how it is batched."""

import pytest

import gtr_ctrl
from gtr_ctrl.generation.batch import DecodingBatch
from gtr_ctrl.generation.compact_sequence import CompactSequence
from gtr_ctrl.generation.request import GenerationRequest, TrackSpec
from gtr_ctrl.generation.scheduler import generate_sequences
from tests.support.builders import list_onsets, make_band_song

REQUEST = GenerationRequest(0, (TrackSpec("distorted"), TrackSpec("drums")), 6)  # 4 guided bars, then 2 unguided


@pytest.fixture(scope="module")
def model():
    return gtr_ctrl.Model()


def generate_single_score(model, request, seed):
    (sequence,) = generate_sequences(model, [(request, seed)], lambda: None)
    return sequence.to_score()


def test_sequence_may_move_between_batches_after_any_step(model):
    sequences = [CompactSequence(model.config, REQUEST, seed, lambda: None) for seed in range(3)]
    first, second = DecodingBatch(model), DecodingBatch(model)
    for sequence in sequences:
        sequence.start()
        first.add_sequence(sequence)
    while first or second:
        if first:
            first.move_sequence_to(second)
        second.decode_step()
        first, second = second, first
    assert [sequence.to_score() for sequence in sequences] == [
        generate_single_score(model, REQUEST, seed) for seed in range(3)
    ]


@pytest.mark.parametrize("thread_count", [1, 3])
def test_scheduler_yields_sequences_of_any_length_in_order(model, monkeypatch, thread_count):
    monkeypatch.setattr("gtr_ctrl.generation.scheduler.get_worker_count", lambda max_count: thread_count)
    monkeypatch.setattr("gtr_ctrl.generation.scheduler._MAX_BATCH_SIZE", 2)
    requests = [
        (REQUEST._replace(bar_count=bar_count), seed) for seed, bar_count in enumerate((8, 1, 1, 7, 1, 2, 6, 1))
    ]
    scores = [sequence.to_score() for sequence in generate_sequences(model, requests, lambda: None)]
    assert scores == [generate_single_score(model, *request) for request in requests]


def test_sequence_with_only_forced_tokens_finishes(model):
    song = make_band_song(1, 8)
    (take,) = gtr_ctrl.continue_song(song, form="verse verse", seed=1, model=model)
    assert list_onsets(take.score.only_bars(range(8, 16))) == list_onsets(song)
