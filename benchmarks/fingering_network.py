"""Train the network of `gtr_ctrl.fingering` on training artists, and overwrite its weights in the package.

python -m benchmarks.fingering_network CORPUS [--songs 12000] [--steps 3200]
"""

import argparse
import random
from collections import defaultdict

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn
from torch.nn import functional

from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.fingering import network
from gtr_ctrl.fingering.instruments import get_fretted_family
from gtr_ctrl.fingering.network import DILATIONS, FRET_COUNT, MAX_CHORD_SIZE, STRING_COUNT
from gtr_ctrl.fingering.shapes import FretboardSpec
from gtr_ctrl.score.instruments import BASS, get_track_instrument
from gtr_ctrl.score.refretting import has_fretboard

WIDTH = 96
SEQUENCE_LENGTH = 96  # chords
BATCH_SIZE = 16
LEARNING_RATE = 0.006
BASS_SHARE = 0.4  # of the bass tracks are used; they are easier than guitars
IGNORED = -100


class FingeringNetwork(nn.Module):
    """The same computation as `compute_fretboard_logits`, on a batch."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.EmbeddingBag(network.INPUT_SIZE, WIDTH, mode="sum", padding_idx=0)
        self.embedding.weight.data *= 0.2
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.head = nn.Linear(WIDTH, STRING_COUNT * FRET_COUNT)

    def forward(self, indices):
        mask = indices[..., :1] > 0
        hidden = self.embedding(indices.flatten(0, 1)).unflatten(0, indices.shape[:2])
        for layer, dilation in zip(self.layers, DILATIONS, strict=True):
            padded = functional.pad(functional.layer_norm(hidden, (WIDTH,)) * mask, (0, 0, dilation, dilation))
            taps = [padded[:, start : start + hidden.shape[1]] for start in (0, dilation, 2 * dilation)]
            hidden = hidden + layer(torch.cat(taps, -1)).relu()
        return self.head(functional.layer_norm(hidden, (WIDTH,)))


def extract_example(track, rng):
    """Return the inputs, frets [chord, note, string] and strings [chord, note] of some of the distinct bars."""
    bars = [bar for bar in dict.fromkeys(track.bars) if bar.voices]
    open_pitches, chords = track.open_pitches, []
    for bar in bars[max(rng.randrange(-8, max(len(bars) - 8, 1)), 0) :]:
        onsets = defaultdict(list)
        for tick, beat in bar.timed_beats():
            for note in beat.notes:
                if not (note.dead or beat.grace):
                    onsets[tick].append((open_pitches[note.string - 1] + note.fret, note.string - 1))
        chords += [sorted(notes)[:MAX_CHORD_SIZE] for _, notes in sorted(onsets.items())]
        if len(chords) >= SEQUENCE_LENGTH:
            break
    if len(chords := chords[:SEQUENCE_LENGTH]) < 16:
        return None
    fretboard = FretboardSpec(open_pitches, track.capo)
    inputs = network.encode_chords(
        [[pitch for pitch, _ in notes] for notes in chords], fretboard, get_track_instrument(track)
    )
    notes = np.array([[*notes, *[(-1, IGNORED)] * (MAX_CHORD_SIZE - len(notes))] for notes in chords], np.int16)
    missing = (0, SEQUENCE_LENGTH - len(chords)), (0, 0)
    strings = np.pad(notes[..., 1], missing, constant_values=IGNORED)
    tuning = np.pad(open_pitches, (0, STRING_COUNT - len(open_pitches)), constant_values=1000).astype(np.int16)
    return np.pad(inputs, missing), np.pad(notes[..., 0], missing), strings, tuning


def load_examples(corpus, song_count):
    rng, examples = random.Random(0), []
    for song in rng.sample(corpus.get_split("training"), song_count):
        for track in corpus.load_score(song).tracks:
            family = get_fretted_family(track)
            is_usable = family and has_fretboard(track) and 4 <= len(track.tuning) <= STRING_COUNT
            if is_usable and (family != BASS or rng.random() < BASS_SHARE) and (example := extract_example(track, rng)):
                examples.append(example)
    return [torch.from_numpy(np.array(column)) for column in zip(*examples, strict=True)]


def compute_loss(model, inputs, pitches, strings, tunings):
    """The cross-entropy of each note's string, among the strings that have its pitch."""
    rows, chords, _ = notes = (strings != IGNORED).nonzero(as_tuple=True)
    frets = pitches[notes][:, None] - tunings[rows]
    outputs = torch.arange(STRING_COUNT) * FRET_COUNT + frets.clamp(0, FRET_COUNT - 1)
    logits = model(inputs)[rows[:, None], chords[:, None], outputs]
    is_target = functional.one_hot(strings[notes], STRING_COUNT).bool()
    return functional.cross_entropy(logits.where((frets >= 0) & (frets < FRET_COUNT) | is_target, -1e4), strings[notes])


def train_network(examples, step_count):
    torch.manual_seed(0)
    model = FingeringNetwork()
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, step_count, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    epoch_count = step_count * BATCH_SIZE // len(examples[0]) + 1
    order = torch.cat([torch.randperm(len(examples[0])) for _ in range(epoch_count)])
    losses = []
    for batch in order.split(BATCH_SIZE)[:step_count]:
        loss = compute_loss(model, *(column[batch].long() for column in examples))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if len(losses) % 250 == 0:
            print(f"step {len(losses)}: {np.mean(losses[-250:]):.3f} nats per note", flush=True)
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--songs", type=int, default=12000)
    parser.add_argument("--steps", type=int, default=3200)
    options = parser.parse_args()
    torch.set_num_threads(1)
    examples = load_examples(Corpus(options.corpus), options.songs)
    print(f"{len(examples[0]):,} excerpts", flush=True)
    model = train_network(examples, options.steps)
    save_file({name: weight.half().numpy() for name, weight in model.state_dict().items()}, network.WEIGHTS_PATH)


if __name__ == "__main__":
    main()
