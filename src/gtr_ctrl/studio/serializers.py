"""Conversion between the JSON API's bodies and the Python API's Scores and takes."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec

import gtr_ctrl
from gtr_ctrl.api.loading import complete_import, parse_instrument
from gtr_ctrl.errors import RequestError, TabError
from gtr_ctrl.formats.registry import FORMATS, read_data
from gtr_ctrl.formats.text_tab.writer import render_staff_lines
from gtr_ctrl.score import Score, replace
from gtr_ctrl.studio import schemas
from gtr_ctrl.studio.error_responses import format_message
from gtr_ctrl.studio.library.records import TakeDetails

_PREVIEW_BAR_COUNT = 2
# The options whose name differs from their request field's, by command and field.
_OPTION_NAMES = {("add-track", "instruments"): "instrument", ("rewrite", "tracks"): "track"}
_DETERMINISTIC_COMMANDS = ("simplify", "transpose")


def load_upload(
    data: bytes | str, encoding: str | None = None, tuning: str | None = None, capo: int | None = None
) -> gtr_ctrl.LoadResult:
    """Read a tab within the studio's limits. The other parameters are those of `resolve_tab`."""
    if len(data) > schemas.MAX_FILE_MB * 2**20:
        raise RequestError(f"the file is larger than the studio's limit of {schemas.MAX_FILE_MB} MB", "file")
    open_pitches, capo = parse_instrument(tuning, capo)
    imported = read_data(data, encoding)
    check_song_length(imported.score)
    score, remarks = complete_import(imported, open_pitches, capo)
    return gtr_ctrl.LoadResult(_replace_undecodable_text(score) if encoding else score, remarks)


def _replace_undecodable_text(score: Score) -> Score:
    """Replace the surrogate escapes of bytes that are invalid in the chosen charset, which UTF-8 cannot encode."""
    text = json.dumps(msgspec.to_builtins(score), ensure_ascii=False)
    return msgspec.json.decode(text.encode(errors="replace"), type=Score, strict=False)


def check_song_length(score: Score) -> None:
    if len(score.bars) > schemas.MAX_SONG_BARS:
        raise RequestError(
            f"the song has more than the studio's limit of {schemas.MAX_SONG_BARS} bars; use the command line"
        )


def serialize_file(score: Score, format_name: str) -> schemas.FileResponse:
    if format_name not in FORMATS:
        raise RequestError(f"unknown format {format_name!r}; choose from {', '.join(FORMATS)}", "to")
    data, left_out = gtr_ctrl.dumps(score, format_name)
    suffix = FORMATS[format_name].suffix
    return schemas.FileResponse(file=b64encode(data).decode(), suffix=suffix, left_out=sorted(left_out))


def serialize_song(score: Score, remarks: Sequence[str] = ()) -> schemas.SongResponse:
    """Serialize as GP5 if that is lossless, and otherwise as whichever of GP5 and GP drops fewer features."""
    candidates = []
    if not score.kept:  # only GP can store the unparsed elements of a GP file
        with suppress(TabError):
            candidates.append(serialize_file(score, "gp5"))
    if not candidates or candidates[0].left_out:
        candidates.append(serialize_file(score, "gp"))
    file = min(candidates, key=lambda candidate: len(candidate.left_out))
    return schemas.SongResponse(
        **dict(file),
        title=score.credits.title,
        bars=len(score.bars),
        tempo=score.tempo.bpm,
        tracks=[track.name for track in score.tracks],
        remarks=list(remarks),
    )


def serialize_display_score(score: Score) -> bytes:
    """Return a .gp file for alphaTab. Unlike GP5 its text is Unicode, and it needs no backing audio."""
    attachments = tuple(attachment for attachment in score.attachments if "Assets/" not in attachment[0])
    return gtr_ctrl.dumps(replace(score, attachments=attachments), "gp").data


def serialize_take(take: gtr_ctrl.Take, command: str | None, options: Mapping[str, object]) -> schemas.TakeResponse:
    song = serialize_song(take.score)
    return schemas.TakeResponse(song=song, **dict(describe_take(take, command, options, song.suffix)))


def describe_take(take: gtr_ctrl.Take, command: str | None, options: Mapping[str, object], suffix: str) -> TakeDetails:
    """`options` are those of the command line, without defaults. `suffix` is that of the song's file."""
    return TakeDetails(
        seed=str(take.seed),
        genre=take.genre,
        key=take.key,
        bars=(take.bars[0], take.bars[-1]),
        bar_ranges=[(bar_range[0], bar_range[-1]) for bar_range in take.bar_ranges or (take.bars,)],
        tracks=list(take.tracks),
        remarks=[format_message(remark) for remark in take.remarks],
        preview=_render_preview(take),
        command=_format_command_line(command, {**options, "seed": take.seed}, suffix) if command else "",
    )


def _render_preview(take: gtr_ctrl.Take) -> str:
    """Render one track, starting at the first generated bar that has notes."""
    score = take.score
    positions = [(bar_number - 1, track_number - 1) for bar_number in take.bars for track_number in take.tracks]
    sounding_positions = ((bar, track) for bar, track in positions if score.tracks[track].bars[bar].note_count)
    bar_index, track_index = next(sounding_positions, positions[0])
    bar_indices = range(bar_index, min(bar_index + _PREVIEW_BAR_COUNT, len(score.bars)))
    return "\n".join(render_staff_lines(score, track_index, bar_indices))


def _format_command_line(command: str, options: Mapping[str, object], suffix: str) -> str:
    """Return the command line that reproduces one take."""
    words = ["gtr-ctrl", command]
    if command != "generate":
        words.append(f"song{suffix}")
    for name, value in options.items():
        if name == "takes" or (name == "seed" and command in _DETERMINISTIC_COMMANDS):
            continue
        words.append(f"--{_OPTION_NAMES.get((command, name), name).replace('_', '-')}")
        if value is not True:
            words.append(_format_option_value(value))
    if command == "generate" and suffix != ".gp5":
        words += ["-o", f"song{suffix}"]
    return " ".join(words)


def _format_option_value(value: object) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list) else " ".join(str(value).split())
    return text if re.fullmatch(r"[\w,:/.-]+", text) else f'"{text}"'
