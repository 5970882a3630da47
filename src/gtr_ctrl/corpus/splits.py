"""Assigning songs to the training, validation and test splits, so that no artist or song is in two of them.

Throughout, `versions[i]` has the indices of the near duplicates of song i.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gtr_ctrl.corpus.deduplication import NgramHashes, find_near_duplicates
from gtr_ctrl.corpus.membership import TrainingSetIndex

TRAINING = "training"
VALIDATION = "validation"
TEST = "test"
SPLITS = (TRAINING, VALIDATION, TEST)
_HELD_OUT_FRACTION = 0.03  # of the artists, for validation and again for test
_MAX_GROUP_FRACTION = 0.2  # an artist with a larger fraction of the songs is never held out
_FINETUNING_HELD_OUT_FRACTION = 0.15  # of the songs, for validation and again for test


class SplitCandidate(NamedTuple):
    """A song that needs a split."""

    path: str
    artist_key: str
    digest: bytes
    ngram_hashes: NgramHashes


class SplitAssignment(NamedTuple):
    song: SplitCandidate
    split: str


def assign_splits(
    songs: Sequence[SplitCandidate], versions: Sequence[Sequence[int]], history: Sequence[SplitAssignment] = ()
) -> tuple[list[str], dict[int, SplitAssignment]]:
    """Return each song's split and, by index, the songs to exclude, each with its version in another split.

    An artist in `history` keeps its split. A new artist's split follows from a hash of the name. Where there are too
    few artists to hold any out, each song with its versions is a group in place of an artist.
    """
    artists = [song.artist_key for song in songs]
    digests = {song.digest for song in songs}
    removed = list({entry.song.digest: entry for entry in history if entry.song.digest not in digests}.values())
    if removed:  # their indices follow those of `songs`
        versions = find_near_duplicates(
            [song.ngram_hashes for song in songs] + [entry.song.ngram_hashes for entry in removed]
        )
    if history:
        splits = _extend_splits(songs, versions, history, removed)
    else:
        splits = (
            _split_groups(artists)
            or _split_groups(_find_connected_components(artists, versions))
            or [TRAINING] * len(songs)
        )
    return splits, _find_leaks(songs, versions, splits, history, removed)


def hold_out_songs(
    songs: Sequence[SplitCandidate],
    versions: Sequence[Sequence[int]],
    max_count: int,
    base_songs: TrainingSetIndex | None,
) -> list[str]:
    """Return splits for fine-tuning. Validation and test each get at most `max_count` songs, with their versions.

    Test gets only songs of which `base_songs` has no version, so none if that is None. Validation prefers such songs.
    """
    components = _find_connected_components([""] * len(songs), versions)
    members = defaultdict(list)
    for component, song in zip(components, songs, strict=True):
        members[component].append(song)
    ordered = sorted(members, key=lambda component: min(song.digest for song in members[component]))
    count = min(max(round(_FINETUNING_HELD_OUT_FRACTION * len(ordered)), 1), max_count, len(ordered) - 1)
    unseen: list[str] = []
    for component in ordered:
        if base_songs is None or len(unseen) == 2 * count:
            break
        if not any(base_songs.has_fingerprint(song.digest, song.ngram_hashes) for song in members[component]):
            unseen.append(component)
    test = unseen[:count] if len(ordered) > 2 else []
    validation = [component for component in dict.fromkeys(unseen + ordered) if component not in test][:count]
    splits = dict.fromkeys(validation, VALIDATION) | dict.fromkeys(test, TEST)
    return [splits.get(component, TRAINING) for component in components]


def _extend_splits(
    songs: Sequence[SplitCandidate],
    versions: Sequence[Sequence[int]],
    history: Sequence[SplitAssignment],
    removed: Sequence[SplitAssignment],
) -> list[str]:
    """Keep every split in `history`, and assign splits to the new songs."""
    artist_splits = defaultdict(set)
    for song, name in history:
        artist_splits[song.artist_key].add(name)
    by_digest = {song.digest: name for song, name in history}
    by_path = {song.path: name for song, name in history}
    previous_splits = [by_digest.get(song.digest) or by_path.get(song.path) for song in songs]
    artists = [song.artist_key for song in songs]
    all_components = _find_connected_components(artists + [entry.song.artist_key for entry in removed], versions)
    components = all_components[: len(songs)]
    fixed = {artist: min(names) for artist, names in artist_splits.items() if len(names) == 1}
    has_held_out = any(name != TRAINING for _, name in history)
    by_song = _split_groups(artists) is None and (len(fixed) < len(artist_splits) or not has_held_out)
    if by_song and not has_held_out:  # it was too small to be split at all
        fixed = {}
    groups = components if by_song else artists
    # A renamed artist, or a new version of a song that was split by song, inherits from the known songs.
    known_splits = [name or fixed.get(artist) for artist, name in zip(artists, previous_splits, strict=True)]
    known_splits += [entry.split for entry in removed]
    component_splits = {component: name for component, name in zip(all_components, known_splits, strict=True) if name}
    inherited_splits = {artist: name for artist, name in zip(artists, previous_splits, strict=True) if name}
    group_splits = component_splits if by_song else inherited_splits
    splits: list[str | None] = []
    for artist, component, group, previous in zip(artists, components, groups, previous_splits, strict=True):
        if artist in fixed:
            splits.append(fixed[artist])
        elif artist in artist_splits and not by_song:  # it was split by song, so its new songs cannot be held out
            splits.append(previous or component_splits.get(component, TRAINING))
        else:
            splits.append(previous or group_splits.get(group))
    return _assign_new_groups(groups, splits)


def _assign_new_groups(groups: Sequence[str], splits: Sequence[str | None]) -> list[str]:
    """Replace each None in `splits`. An empty held-out split gets the new group with the most extreme hash."""
    new_groups = {group for group, name in zip(groups, splits, strict=True) if name is None}
    eligible = [group for group in _list_eligible_groups(groups) if group in new_groups]
    assigned = {group: VALIDATION for group in eligible if _hash_name(group) < _HELD_OUT_FRACTION}
    assigned |= {group: TEST for group in eligible if _hash_name(group) > 1 - _HELD_OUT_FRACTION}
    for name, order in ((VALIDATION, eligible), (TEST, eligible[::-1])):
        unassigned = [group for group in order if group not in assigned]
        if unassigned and name not in (*splits, *assigned.values()) and len(set(groups)) > 2:
            assigned[unassigned[0]] = name
    if TRAINING not in splits and assigned and len(assigned) == len(new_groups):
        assigned.popitem()  # training must not be empty
    return [name or assigned.get(group, TRAINING) for group, name in zip(groups, splits, strict=True)]


def _find_leaks(
    songs: Sequence[SplitCandidate],
    versions: Sequence[Sequence[int]],
    splits: Sequence[str],
    history: Sequence[SplitAssignment],
    removed: Sequence[SplitAssignment],
) -> dict[int, SplitAssignment]:
    """Of two versions in different splits, one in `history` has priority, and then the one in the earlier split."""
    previous = {entry.song.digest: entry for entry in history}
    entries = [
        previous.get(song.digest) or SplitAssignment(song, name) for song, name in zip(songs, splits, strict=True)
    ]
    entries += removed
    ranks = [(entry.song.digest not in previous, SPLITS.index(entry.split)) for entry in entries]
    leaks = {}
    for index, name in enumerate(splits):
        if entries[index].split != name:  # the file was moved to an artist in another split
            leaks[index] = entries[index]
        elif others := [i for i in versions[index] if entries[i].split != name and ranks[i] < ranks[index]]:
            leaks[index] = entries[min(others)]
    return leaks


def _hash_name(name: str) -> float:
    """Uniform in [0, 1)."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]) / 2**64


def _list_eligible_groups(groups: Sequence[str]) -> list[str]:
    """The groups that are small enough to hold out, sorted by hash."""
    max_size = max(1, _MAX_GROUP_FRACTION * len(groups))
    return sorted((name for name, size in Counter(groups).items() if size <= max_size), key=_hash_name)


def _split_groups(groups: Sequence[str]) -> list[str] | None:
    """Return the split of each song from the hash of its group, or None if there are too few groups.

    The groups with the lowest and the highest hash are always held out, so that no split is empty.
    """
    group_count = len(set(groups))
    eligible = _list_eligible_groups(groups)
    if len(eligible) < 2 or group_count < 3:
        return None
    lowest, highest = eligible[0], eligible[-1]
    splits = {name: VALIDATION for name in eligible if _hash_name(name) < _HELD_OUT_FRACTION or name == lowest}
    splits |= {name: TEST for name in eligible[1:] if _hash_name(name) > 1 - _HELD_OUT_FRACTION or name == highest}
    if len(splits) == group_count:  # training must not be empty
        splits = {lowest: VALIDATION, highest: TEST}
    return [splits.get(name, TRAINING) for name in groups]


def _find_connected_components(artists: Sequence[str], versions: Sequence[Sequence[int]]) -> list[str]:
    """Return the name of each song's component in the near-duplicate graph. Splits depend on the names' hashes."""
    components = [""] * len(artists)
    for root_index in range(len(artists)):
        stack = [root_index]
        while stack:
            song_index = stack.pop()
            if not components[song_index]:
                components[song_index] = f"{artists[root_index]}/{root_index}"
                stack += versions[song_index]
    return components
