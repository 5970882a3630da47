from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.corpus.genre_splits import select_labelled_songs
from gtr_ctrl.corpus.splits import SPLITS


def select_metal_songs(corpus):
    return [select_labelled_songs(corpus, ["metal"], split, by_song=True)[0] for split in SPLITS]


def test_split_by_song_is_disjoint(corpus):
    splits = select_metal_songs(Corpus(corpus))
    assert [len(songs) for songs in splits] == [16, 2, 2]
    assert len({song.path for songs in splits for song in songs}) == 20


def test_noisy_labels_are_used_only_for_training(corpus):
    database = Corpus(corpus)
    database.songs = [song._replace(label_source="name match") for song in database.songs]
    assert [len(songs) for songs in select_metal_songs(database)] == [16, 0, 0]
