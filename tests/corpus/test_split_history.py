"""A song or an artist keeps its split when a corpus is prepared again."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus, build_database_uri
from gtr_ctrl.corpus.deduplication import find_near_duplicates
from gtr_ctrl.corpus.membership import TrainingSetIndex
from gtr_ctrl.corpus.splits import SplitAssignment, SplitCandidate, assign_splits, hold_out_songs
from tests.support.builders import make_band_song

ALL_SPLITS = {"training", "validation", "test"}


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_tab(name, seed, length=8):
    Path("tabs", name).parent.mkdir(parents=True, exist_ok=True)
    gtr_ctrl.save(make_band_song(seed, length), Path("tabs", name))


def write_artists(indices):
    for index in indices:
        write_tab(f"Band {index}/song.gp5", index)


def prepare_splits(output="corpus", **options):
    gtr_ctrl.prepare("tabs", output, **options)
    with Corpus(output) as corpus:
        return {song.path: song.split for song in corpus.songs}


def find_artist(splits, split_name):
    return next(path.partition("/")[0] for path, name in splits.items() if name == split_name)


def make_candidate(artist, song_id, version=0):
    """Candidates with one `song_id` are versions of each other."""
    ngram_hashes = np.arange(20 * song_id, 20 * song_id + 20, dtype=np.uint32)
    digest = (100 * song_id + version).to_bytes(8)
    return SplitCandidate(f"{artist}/{song_id}-{version}", artist, digest, ngram_hashes)


def test_growth_moves_no_artist():
    write_artists(range(4))
    initial = prepare_splits()
    write_artists(range(4, 16))
    assert not initial.items() <= prepare_splits("fresh").items()
    assert initial.items() <= prepare_splits().items()


def test_corpus_from_version_0_1_0_keeps_its_splits():
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format_1/corpus", "corpus")
    with Corpus("corpus") as corpus:
        initial = {song.path: song.split for song in corpus.songs}
    write_artists(range(12))
    splits = prepare_splits()
    assert splits["Band 5/song.gp5"] == initial.pop("Band 5/exhaustive.gp5")
    assert initial.items() <= splits.items()


@pytest.mark.parametrize("split_name", sorted(ALL_SPLITS))
@pytest.mark.parametrize("new_name", [None, "Renamed"])
def test_removed_artist_returns_to_its_split(split_name, new_name):
    write_artists(range(6))
    initial = prepare_splits()
    artist = find_artist(initial, split_name)
    Path("tabs", artist).rename("removed")
    assert prepare_splits().items() < initial.items()
    write_artists(range(6, 9))
    prepare_splits()
    Path("removed").rename(Path("tabs", new_name or artist))
    assert prepare_splits()[f"{new_name or artist}/song.gp5"] == split_name


@pytest.mark.parametrize("length", [8, 12], ids=["copy", "version"])
@pytest.mark.parametrize("is_original_removed", [False, True])
@pytest.mark.parametrize(("source_split", "target_split"), [("test", "training"), ("training", "test")])
def test_new_song_that_links_two_splits_is_skipped(source_split, target_split, is_original_removed, length):
    write_artists(range(4))
    expected = prepare_splits()
    source, target = find_artist(expected, source_split), find_artist(expected, target_split)
    write_tab(f"{target}/cover.gp5", int(source.split()[1]), length)
    if is_original_removed:
        shutil.rmtree(Path("tabs", source))
        del expected[f"{source}/song.gp5"]
    assert prepare_splits() == expected
    assert f"{source}/song.gp5" in Path("corpus/skipped.csv").read_text(encoding="utf-8-sig")


def test_explicit_split_replaces_the_history():
    write_artists(range(4))
    initial = prepare_splits()
    expected = {path: "test" if name == "training" else "training" for path, name in initial.items()}
    Path("split.csv").write_text("file,split\n" + "".join(f"{path},{name}\n" for path, name in expected.items()))
    assert prepare_splits(split="split.csv") == expected
    assert prepare_splits() == expected


@pytest.mark.parametrize("artist_count", [1, 2, 5, 40])
def test_random_additions_and_removals_never_move_or_leak_a_song(artist_count):
    for seed in range(10):
        rng, history = random.Random(seed), {}
        pool = [make_candidate(f"a{rng.randrange(artist_count)}", rng.randrange(60), i) for i in range(80)]
        for size in (15, 30, 5, 70, 20, 80):
            songs = rng.sample(pool, size)
            versions = find_near_duplicates([song.ngram_hashes for song in songs])
            splits, leaks = assign_splits(songs, versions, list(history.values()))
            for index, song in enumerate(songs):
                if index not in leaks:
                    assert history.setdefault(song.path, SplitAssignment(song, splits[index])).split == splits[index]
            repeated_splits, repeated_leaks = assign_splits(songs, versions, list(history.values()))
            assert repeated_leaks.keys() == leaks.keys()
            assert all(repeated_splits[index] == splits[index] for index in range(size) if index not in leaks)
        song_splits = {(song.ngram_hashes[0], name) for song, name in history.values()}
        assert len(song_splits) == len(dict(song_splits))
        if artist_count == 40:
            artist_splits = {(song.artist_key, name) for song, name in history.values()}
            assert len(artist_splits) == len(dict(artist_splits))


def test_corpus_too_small_to_split_gets_held_out_songs_as_it_grows():
    songs = [make_candidate("solo", index) for index in range(12)]
    history = [SplitAssignment(song, "training") for song in songs[:2]]
    splits, _ = assign_splits(songs, [[]] * 12, history)
    assert (splits[:2], set(splits)) == (["training"] * 2, ALL_SPLITS)


@pytest.mark.parametrize(("seen_count", "expected_test_count"), [(0, 4), (38, 2), (40, 0)])
def test_finetuning_tests_only_on_songs_that_the_base_model_has_not_seen(seen_count, expected_test_count):
    songs = [make_candidate("solo", index) for index in range(40)]
    seen_versions = [make_candidate("solo", index, version=1) for index in range(seen_count)]
    splits = hold_out_songs(
        songs,
        [[]] * 40,
        4,
        TrainingSetIndex.from_fingerprints((song.digest, song.ngram_hashes) for song in seen_versions),
    )
    assert (splits.count("validation"), splits.count("test")) == (4, expected_test_count)
    assert "test" not in splits[:seen_count]
    assert "test" not in hold_out_songs(songs, [[]] * 40, 4, None)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (PureWindowsPath(r"\\server\share\my tabs\c.sqlite"), "file:////server/share/my%20tabs/c.sqlite?mode=rw"),
        (PureWindowsPath(r"C:\100%\#1\c.sqlite"), "file:///C:/100%25/%231/c.sqlite?mode=rw"),
        (PurePosixPath("/a?b/c.sqlite"), "file:///a%3Fb/c.sqlite?mode=rw"),
    ],
)
def test_database_uri_escapes_special_characters(path, expected):
    assert build_database_uri(path, "rw") == expected


@pytest.mark.skipif(Path().absolute().drive != "", reason="needs POSIX, where a UNC path names a local file")
def test_sqlite_accepts_the_uri_of_a_unc_path(tmp_path):
    uri = build_database_uri(PureWindowsPath(f"/{tmp_path}/é #1.sqlite"), "rwc")
    with closing(sqlite3.connect(uri, uri=True)) as database:
        database.execute("CREATE TABLE example (value)")
    assert (tmp_path / "é #1.sqlite").exists()
