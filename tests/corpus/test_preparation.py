import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.corpus.labels import Label, read_labels
from gtr_ctrl.errors import CorpusError
from gtr_ctrl.formats import registry
from gtr_ctrl.score import Credits, replace
from tests.support.builders import make_band_song


def read_file_table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return dict(list(csv.reader(file))[1:])


def test_prepare_stores_songs_and_splits_by_artist(tabs, corpus):
    opened_corpus = Corpus(corpus)
    assert len(opened_corpus.songs) == 40
    assert {song.split for song in opened_corpus.songs} == {"training", "validation", "test"}
    assert len({(song.artist, song.split) for song in opened_corpus.songs}) == 20
    song = opened_corpus.songs[2]
    assert (song.artist, song.genre) == ("Band 1", "metal")
    assert opened_corpus.load_score(song) == gtr_ctrl.load(tabs / song.path)
    assert read_file_table(corpus / "split.csv") == {f"./{song.path}": song.split for song in opened_corpus.songs}


def test_prepare_skips_duplicates_and_unreadable_files(run_cli):
    Path("tabs").mkdir()
    for seed in range(4):
        gtr_ctrl.save(make_band_song(seed), f"tabs/{seed}.gp5")
    gtr_ctrl.save(replace(make_band_song(0), credits=Credits("Another name")), "tabs/copy.gp")
    Path("tabs/=bad.gp4").write_bytes(b"")
    assert "4 songs from 6 files" in run_cli("prepare", "tabs", "-o", "corpus").stdout
    assert read_file_table("corpus/skipped.csv") == {
        "./=bad.gp4": "it is empty; save or download it again",
        "./copy.gp": "it has the same notes as 0.gp5",
    }


def test_prepare_holds_out_no_version_of_a_training_song(tmp_path):
    for artist in range(12):
        (directory := tmp_path / "tabs" / f"Band {artist}").mkdir(parents=True)
        gtr_ctrl.save(make_band_song(artist), directory / "own.gp5")
        gtr_ctrl.save(make_band_song(99, length=24 + artist), directory / "cover.gp5")
    gtr_ctrl.prepare(tmp_path / "tabs", tmp_path / "corpus")
    songs = Corpus(tmp_path / "corpus").songs
    assert len({song.split for song in songs}) == 3
    assert {song.split for song in songs if "cover" in song.path} == {"training"}


def test_prepare_resumes_without_parsing_stored_files(tabs, corpus, tmp_path, monkeypatch):
    shutil.copytree(corpus, tmp_path / "corpus")
    with closing(sqlite3.connect(tmp_path / "corpus" / "corpus.sqlite")) as database, database:
        database.executescript("DELETE FROM songs; DELETE FROM files WHERE path LIKE 'Band 7/%'")  # as if killed
    with pytest.raises(CorpusError, match="unfinished"):
        Corpus(tmp_path / "corpus")
    parsed = []
    read_file = registry.read_file
    monkeypatch.setattr(registry, "read_file", lambda path: parsed.append(path.parent.name) or read_file(path))
    gtr_ctrl.prepare(tabs, tmp_path / "corpus", tabs / "labels.csv")
    assert parsed == ["Band 7"] * 2
    assert Corpus(tmp_path / "corpus").identity == Corpus(corpus).identity


def test_prepare_reads_dadagp_dataset_layout(tmp_path):
    root_directory, metadata = tmp_path / "DadaGP", {}
    tags = [["genre:rock", "genre:metal"], ["genre:skate_punk"], ["genre:unknown_genre"]]
    for index, genres in enumerate(tags):
        (root_directory / "B" / f"Band {index}").mkdir(parents=True)
        name = f"B/Band {index}/Song.gp4"
        gtr_ctrl.save(make_band_song(index), root_directory / f"{name}.tokens.txt")
        gtr_ctrl.save(make_band_song(50 + index), root_directory / f"{name}.gp2tokens2gp.gp5")
        gtr_ctrl.save(make_band_song(index), root_directory / f"{name}.pygp.gp5")
        if index:
            shutil.copy(root_directory / f"{name}.pygp.gp5", root_directory / name)
        metadata[f"{name}.tokens.txt"] = {
            "artist_token": "artist:x",
            "genre_tokens": genres,
            "validation_set": index == 1,
        }
    (root_directory / "_DadaGP_all_metadata.json").write_text(json.dumps(metadata))
    gtr_ctrl.prepare(root_directory, tmp_path / "a", split=root_directory / "_DadaGP_all_metadata.json")
    assert [(song.path[8:], song.artist, song.genre, song.split) for song in Corpus(tmp_path / "a").songs] == [
        ("/Song.gp4.tokens.txt", "Band 0", "metal", "training"),
        ("/Song.gp4", "Band 1", "punk", "validation"),
        ("/Song.gp4", "Band 2", "", "training"),
    ]
    gtr_ctrl.prepare(root_directory, tmp_path / "b", split=tmp_path / "a" / "split.csv")
    assert Corpus(tmp_path / "b").identity == Corpus(tmp_path / "a").identity


@pytest.mark.parametrize(
    "text",
    [
        'artist,genre\n"Who, The",rock\n',
        "\ufeffGenre;Artist\r\n\r\n ROCK ;Who, The\r\n;\r\n",
        "My labels\n\nartist\tgenre\tnote\nwho,  the\tRock\tloud",
    ],
)
def test_read_labels_accepts_spreadsheet_dialects(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert read_labels(tmp_path / "labels.csv") == {"who, the": Label("rock")}


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        (b"band,style\nBand 1,rock", "columns artist and genre"),
        (b"artist,genre\nBand 1,rock\nband 1,pop", "both rock and pop"),
        (b"artist,genre\nWho, The,rock", "row 2"),
        (b"artist,genre\nMot\xf6rhead,metal", "UTF-8"),
        (b"artist,genre\nNobody,rock", "matches a directory"),
    ],
)
def test_prepare_rejects_invalid_labels_before_parsing(run_cli, tabs, text, fragment):
    Path("labels.csv").write_bytes(text)
    run_cli("prepare", tabs, "-o", "corpus", "--labels", "labels.csv").assert_error(1, "labels.csv", fragment)
    assert not Path("corpus").exists()


def test_prepare_rejects_missing_or_empty_directory(run_cli):
    run_cli("prepare", "nowhere", "-o", "corpus").assert_error(1, "nowhere", "not a directory")
    run_cli("prepare", ".", "-o", "corpus").assert_error(1, "holds no")


def test_corpus_rejects_unknown_format_version(corpus, tmp_path):
    shutil.copytree(corpus, tmp_path / "corpus")
    with closing(sqlite3.connect(tmp_path / "corpus" / "corpus.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(CorpusError, match="version 99"):
        Corpus(tmp_path / "corpus")
