"""How much a subgenre and a style prompt lower the bits per note of held-out artists' songs.

python -m benchmarks.style CORPUS [--model DIRECTORY] [--split test] [--songs N]

Subgenre: a song's own subgenre against a random one of the same parent that its artist is not tagged with.
Style prompt: a song after an excerpt of another song by its artist, or by another artist of its genre.
"""

import argparse
import random
from collections import Counter, defaultdict

from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.corpus.deduplication import is_same_song
from gtr_ctrl.inference.model import Model
from gtr_ctrl.models.subgenres import PARENT_GENRES, find_subgenres, group_genres
from gtr_ctrl.tokenization.compact.style_prompt import build_style_prompt
from gtr_ctrl.tokenization.compact.tokenizer import CompactTokenizer
from gtr_ctrl.tokenization.likelihood import compute_nll_bits


def compute_bits(model, score, genre, reference=None):
    """Return the bits and the note count of the first 48 bars of `score`."""
    genre_index, context_length = model.config.get_genre_index(genre), model.config.network.context_length
    style_prompt = build_style_prompt(reference, genre_index, context_length) if reference else ()
    scoring_input = CompactTokenizer().build_scoring_input(
        score, genre_index, context_length=context_length, style_prompt=style_prompt
    )
    return compute_nll_bits(scoring_input, model.compute_logits), scoring_input.note_count


def measure_subgenres(model, corpus, songs, max_count):
    rng, subgenres_by_parent, wins = random.Random(0), group_genres(model.genres), []
    for song in songs:
        own_names = find_subgenres(song.tags)
        pairs = [
            (name, sibling)
            for name in own_names
            if name in model.genres
            for sibling in subgenres_by_parent.get(PARENT_GENRES[name], ())
            if sibling not in own_names
        ]
        if pairs and len(wins) < max_count:
            score = corpus.load_score(song)
            (own_bits, note_count), (sibling_bits, _) = (compute_bits(model, score, name) for name in rng.choice(pairs))
            if note_count:
                wins.append(own_bits < sibling_bits)
    print(f"own subgenre costs fewer bits than a sibling: {sum(wins)} of {len(wins)} songs")


def find_reference(corpus, song, candidates):
    """Return the first of `candidates` that is not a transcription of `song`, or None."""
    (fingerprint,) = corpus.iter_fingerprints([song])
    pairs = zip(candidates, corpus.iter_fingerprints(candidates), strict=True)
    return next((other for other, other_print in pairs if not is_same_song(fingerprint, other_print)), None)


def measure_style_prompts(model, corpus, songs, max_count):
    rng, songs_by_artist, totals = random.Random(0), defaultdict(list), Counter()
    for song in songs:
        songs_by_artist[song.artist].append(song)
    for song in songs:
        if totals["songs"] == max_count:
            break
        own_songs = songs_by_artist[song.artist]
        other_songs = [other for other in songs if other.genre == song.genre and other.artist != song.artist]
        own, other = (find_reference(corpus, song, rng.sample(group, len(group))) for group in (own_songs, other_songs))
        if not (own and other):
            continue
        score = corpus.load_score(song)
        for name, reference in (("none", None), ("same artist", own), ("another artist", other)):
            bits, note_count = compute_bits(model, score, song.genre, reference and corpus.load_score(reference))
            totals[name] += bits
        totals.update(songs=1, notes=note_count)
    for name in ("none", "same artist", "another artist") if totals["notes"] else ():
        bits_per_note, change = totals[name] / totals["notes"], totals[name] / totals["none"] - 1
        print(f"style prompt, {name}: {bits_per_note:.4f} bits per note ({change:+.2%}), {totals['songs']} songs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model")
    parser.add_argument("--split", default="test")
    parser.add_argument("--songs", type=int, default=300, help="the sample size of each measurement")
    options = parser.parse_args()
    model, corpus = Model(options.model), Corpus(options.corpus)
    songs = corpus.get_split(options.split)
    random.Random(0).shuffle(songs)
    measure_subgenres(model, corpus, songs, options.songs)
    measure_style_prompts(model, corpus, songs, options.songs)


if __name__ == "__main__":
    main()
