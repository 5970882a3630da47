"""Representations of one version."""

import json
from urllib.parse import quote

from fastapi import APIRouter, Response

import gtr_ctrl
from gtr_ctrl.api.validation import parse_bar_range
from gtr_ctrl.arrangement.provenance import has_own_title
from gtr_ctrl.formats.registry import get_output_format
from gtr_ctrl.score import replace
from gtr_ctrl.studio.library import Library, songs, versions
from gtr_ctrl.studio.serializers import serialize_display_score

_BINARY = "application/octet-stream"


def add_routes(router: APIRouter, library: Library) -> None:
    @router.get("/versions/{version_id}/score")
    def get_display_score(version_id: int, bars: str | None = None) -> Response:
        """Return a .gp file to render and play."""
        score = versions.load_score(library, version_id)
        if bars is not None:
            score = score.only_bars(parse_bar_range(bars, len(score.bars), clip=False))
        return Response(serialize_display_score(score), media_type=_BINARY)

    @router.get("/versions/{version_id}/arrangement")
    def get_arrangement(version_id: int) -> gtr_ctrl.Arrangement:
        return gtr_ctrl.describe_arrangement(versions.load_score(library, version_id))

    @router.get("/versions/{version_id}/download")
    def download_version(version_id: int, format: str = "gp", encoding: str | None = None) -> Response:
        """Return a file. The header X-Left-Out is a JSON list of the features that `format` cannot store."""
        spec = get_output_format(format)
        with library.transaction():
            score = versions.load_score(library, version_id)
            name = songs.find_song_name(library, version_id)
        if not has_own_title(score):
            score = replace(score, credits=replace(score.credits, title=name))
        data, left_out = gtr_ctrl.dumps(score, spec.name, encoding or None)
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name + spec.suffix, safe='')}",
            "X-Left-Out": json.dumps(sorted(left_out)),
        }
        return Response(data, headers=headers, media_type=_BINARY)
