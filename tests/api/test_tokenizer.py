"""The public `Tokenizer` and `Corpus`, and `export`."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl import defaults
from tests.support.builders import list_onsets, make_band_song, make_bar, make_song, make_track

SONG = make_band_song(1, 4)


@pytest.fixture(params=defaults.LANGUAGES)
def tokenizer(request):
    return pickle.loads(pickle.dumps(gtr_ctrl.Tokenizer(request.param)))


def test_token_names_are_unique_words(tokenizer):
    names = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    assert " ".join(names).split() == names
    assert tokenizer.convert_tokens_to_ids(names) == list(range(tokenizer.vocab_size))


def test_compact_token_names_are_readable():
    names = {"note:(5,-2)", "duration:8(3:2)", "duration:4.", "chord_effect:palm_mute", "note_effect:bend:release:100"}
    assert names <= gtr_ctrl.Tokenizer().vocab.keys()


def test_decode_restores_the_notes(tokenizer):
    ids = tokenizer.encode(SONG)
    assert (ids[0], ids[-1]) == (tokenizer.bos_token_id, tokenizer.eos_token_id)
    assert tokenizer.count_invalid_tokens(ids) == 0
    score = tokenizer.decode(ids)
    assert list_onsets(score) == list_onsets(SONG)
    padded_ids = np.array([tokenizer.pad_token_id, *ids, tokenizer.pad_token_id, *ids])
    assert tokenizer.decode(padded_ids) == tokenizer.decode(" ".join(tokenizer.tokenize(SONG))) == score


def test_decode_skips_and_counts_invalid_tokens(tokenizer):
    ids = tokenizer.encode(SONG)
    corrupted_ids = [*ids[:-1], tokenizer.bos_token_id, tokenizer.bos_token_id, ids[-1]]
    assert tokenizer.count_invalid_tokens(corrupted_ids) == 2
    assert tokenizer.decode(corrupted_ids) == tokenizer.decode(ids)


def test_decode_drops_an_unfinished_compact_bar():
    tokenizer = gtr_ctrl.Tokenizer("compact")
    assert list_onsets(tokenizer.decode(tokenizer.encode(SONG)[:-2])) == list_onsets(SONG.only_bars(range(3)))


@pytest.mark.parametrize("seed", range(3))
def test_random_tokens_decode_to_a_song_that_can_be_saved(tokenizer, seed):
    random_ids = np.random.default_rng(seed).integers(len(tokenizer), size=3000)
    ids = [*tokenizer.encode(SONG)[:-1], *random_ids[random_ids != tokenizer.eos_token_id]]
    assert len(gtr_ctrl.loads(gtr_ctrl.dumps(tokenizer.decode(ids), "gp").data).bars) >= 3


@pytest.mark.parametrize("ids", [[-1], [10**6], [1.5], [[1, 2]], np.ones((2, 2), int)])
def test_decode_rejects_what_is_no_token_id(tokenizer, ids):
    with pytest.raises(gtr_ctrl.RequestError, match="token ID"):
        tokenizer.decode(ids)


def test_input_without_music_raises_tab_error(tokenizer):
    with pytest.raises(gtr_ctrl.TabError, match="no complete bar"):
        tokenizer.decode([tokenizer.bos_token_id])
    with pytest.raises(gtr_ctrl.TabError, match="no notes"):
        tokenizer.encode(make_song(make_track(make_bar())))


def test_corpus_is_a_sequence_of_songs(corpus, tabs):
    with pickle.loads(pickle.dumps(gtr_ctrl.Corpus(corpus))) as songs:
        assert len(songs) == len(list(songs)) == 40
        assert set(songs.genres) == {"metal", "surf rock"}
        assert songs.get_split("train") == [song for song in songs if song.split == "training"]
        assert list_onsets(songs.load_score(songs[3])) == list_onsets(gtr_ctrl.load(tabs / songs[3].path))
        with pytest.raises(gtr_ctrl.RequestError, match="did you mean test"):
            songs.get_split("tset")


def test_export_writes_one_object_per_song(run_cli, corpus, tabs, tokenizer):
    result = run_cli("export", corpus, "-o", "t.jsonl", "--language", tokenizer.language, "--genre", "metal")
    assert result.exit_code == 0
    objects = [json.loads(line) for line in Path("t.jsonl").read_bytes().splitlines()]
    expected_songs = [song for song in gtr_ctrl.Corpus(corpus) if song.genre == "metal"]
    assert [(item["path"], item["split"], item["genre"]) for item in objects] == [
        (song.path, song.split, "metal") for song in expected_songs
    ]
    assert objects[0]["tokens"] == tokenizer.tokenize(tabs / objects[0]["path"])
    assert objects[0]["ids"] == tokenizer.encode(tabs / objects[0]["path"])


def test_export_replaces_a_file_only_with_force_and_never_the_corpus(run_cli, corpus):
    Path("t.jsonl").write_text("kept")
    run_cli("export", corpus, "-o", "t.jsonl").assert_error(1, "--force")
    run_cli("export", corpus, "-o", corpus / "corpus.sqlite", "--force").assert_error(1, "the corpus itself")
    run_cli("export", corpus, "-o", "t.jsonl", "--force", "--language", "midi").assert_error(2, "dadagp")
    assert Path("t.jsonl").read_text() == "kept"
