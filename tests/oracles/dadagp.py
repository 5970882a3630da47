"""Comparison of DadaGP tokens with those of the original converter, independent of gtr-ctrl's reader."""

import re
from typing import NamedTuple

_NOTE_TOKEN = re.compile(r"\w+:note:")


class _OracleEvent(NamedTuple):
    bar_number: int
    tick: int  # from the start of the bar
    token: str
    effects: list[str]  # the `nfx:` and `param:` tokens that follow


def _parse_events(tokens):
    events = []
    bar_number = 0
    tick = 0
    for token in tokens[1:]:  # the first is the artist
        if token.startswith("wait:"):
            tick += int(token.removeprefix("wait:"))
        elif token.startswith(("nfx:", "param:")):
            events[-1].effects.append(token)
        else:
            if token == "new_measure":
                bar_number += 1
                tick = 0
            events.append(_OracleEvent(bar_number, tick, token, []))
    return events


def _find_inexact_bars(events):
    """The original rounds tuplets of 7, 9, 11 and 13 down, which shifts and reorders the rest of the bar."""
    return {event.bar_number for event in events if event.tick % 4}


def list_note_onsets(tokens):
    """Return the bar count, and the (bar number, tick, token) of each untied note. Inexact bars have tick 0."""
    events = _parse_events(tokens)
    inexact_bars = _find_inexact_bars(events)
    onsets = [
        (bar_number, 0 if bar_number in inexact_bars else tick, token)
        for bar_number, tick, token, effects in events
        if _NOTE_TOKEN.match(token) and "nfx:tie" not in effects
    ]
    return events[-1].bar_number, sorted(onsets)


def remove_converter_artifacts(tokens, suffix):
    """Return the events of `tokens`, without the values that the original misreads from a file with `suffix`."""
    events = _parse_events(tokens)
    inexact_bars = _find_inexact_bars(events)
    ignored_effects = ("nfx:accentuated_note",)
    if suffix == ".gp3":
        ignored_effects += ("nfx:vibrato", "nfx:harmonic")
    cleaned_events = []
    for bar_number, tick, token, effects in events:
        if "nfx:tie" in effects:
            if token.startswith("drums"):  # the original gives them wrong numbers, and drops them as duplicates
                continue
            token = re.sub(r":f-?\d+$", "", token)
            effects = [re.sub(r"^(nfx:harmonic:\d).*", r"\1", effect) for effect in effects]
        if suffix != ".gp5":
            # The original swaps two fields of a grace note, and the pitches of two artificial harmonics.
            effects = [
                re.sub(r"^param:duration\d+(:dead.):beat.*|^(nfx:harmonic:2).*", r"\1\2", effect)
                for effect in effects
                if not effect.startswith(ignored_effects)
            ]
        cleaned_events.append((bar_number, 0 if bar_number in inexact_bars else tick, token, *effects))
    # The sort is stable, so only the events of inexact bars are reordered.
    return sorted(cleaned_events, key=lambda event: event if event[0] in inexact_bars else event[:1])
