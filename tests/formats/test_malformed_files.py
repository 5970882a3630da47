"""Corrupt, oversized and unsupported input files."""

import bz2
import gzip
import lzma
import random
import struct
from functools import partial
from pathlib import Path

import pytest

from gtr_ctrl.formats import registry
from gtr_ctrl.formats.gpif import containers
from tests.support.builders import list_onsets, make_band_song
from tests.support.gpx_writer import build_gpx
from tests.support.mutation import converts_without_crash, mutate_bytes

VALID_FILES = {name: registry.dumps(make_band_song(1, length=3), name).data for name in ("gp5", "gp", "dadagp")}
GPIF_XML = containers.unpack_container(VALID_FILES["gp"])[containers.SCORE]
VALID_FILES["gpx"] = build_gpx(GPIF_XML)


def build_archive(name, content):
    return containers.pack_container({name: content})


# Each key is a fragment of the expected error message.
INVALID_FILES = {
    "empty": b"",
    "web page": b"<!DOCTYPE html><html><body>404</body></html>",
    "no tab staff": b"Am C G\nJust the words - and the chords\n",
    "UTF-16": VALID_FILES["dadagp"].decode().encode("utf-16"),
    "cut short (": VALID_FILES["gp5"][:-200],
    "cut short or": VALID_FILES["gp"][:-200],
    "cut short or damaged": VALID_FILES["gpx"][:500],
    "Guitar Pro 1 or 2": b"\x19FICHIER GUITARE PRO v1.04" + bytes(100),
    "zip archive": build_archive("song.gp5", VALID_FILES["gp5"]),
    "gzip": gzip.compress(VALID_FILES["gp5"]),
    "bzip2": bz2.compress(VALID_FILES["gp5"]),
    "xz": lzma.compress(VALID_FILES["gp5"]),
    "RAR": b"Rar!\x1a\x07\0" + VALID_FILES["dadagp"],
    "7z": b"7z\xbc\xaf\x27\x1c" + bytes(50),
    "tar archive": b"GUITAR.gp5".ljust(257, b"\0") + b"ustar\0" + VALID_FILES["gp5"],
    "TuxGuitar file": build_archive("version.txt", b"TuxGuitar_file_format 2.0"),
    "a TuxGuitar file": b"\x1b" + "TuxGuitar File Format - 1.5".encode("utf-16-be"),
    "Power Tab": b"ptab\4\0" + bytes(50),
    "MuseScore file": build_archive("song.mscx", b"<museScore/>"),
    "a MuseScore file": b'<?xml version="1.0"?><museScore version="4.5"/>',
    "XML is cut short": registry.dumps(make_band_song(1, length=1), "musicxml").data[:-50],
    "MusicXML file without notes": b"<score-partwise><part><measure/></part></score-partwise>",
    "MusicXML file without a score": build_archive("META-INF/container.xml", b"<container/>"),
    "cut short in the staff": b"e|--0--3--|\nB|--1",
    "PDF": b"%PDF-1.7\n",
    "image": b"\x89PNG\r\n",
    "audio": b"ID3\3\0",
    "macOS metadata": b"\0\5\x16\7" + bytes(50),
    "incomplete download": bytes(4096),
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "locked": build_archive(containers.SCORE, random.Random(0).randbytes(500)),
    "document type": build_archive(containers.SCORE, b'<!DOCTYPE a [<!ENTITY x "y">]><GPIF>&x;</GPIF>'),
    "is missing": build_archive(containers.SCORE, GPIF_XML.replace(b'<Rhythm ref="0"', b'<Rhythm ref="77"')),
    "32 MB": VALID_FILES["gp5"] + bytes(32 * 2**20),
    "64 MB": build_archive(containers.SCORE, bytes(65 * 2**20)),
    "64 MB of XML": b"BCFZ" + struct.pack("<I", 2**31) + bytes(50),
    "10,000 bars": b"start\n" + b"new_measure\nwait:960\n" * 10_001,
    "128 whole notes": b"start\nnew_measure\nwait:999999999\n",
}


@pytest.mark.parametrize("message_fragment", INVALID_FILES)
def test_convert_reports_invalid_file_in_one_line_and_writes_nothing(run_cli, message_fragment):
    Path("song.gp5").write_bytes(INVALID_FILES[message_fragment])
    run_cli("convert", "song.gp5", "out.mid").assert_error(1, "song.gp5", message_fragment)
    assert [path.name for path in Path().iterdir()] == ["song.gp5"]


def test_show_names_missing_file(run_cli):
    run_cli("show", "nowhere.gp").assert_error(1, "nowhere.gp", "check the path")


def test_loads_decompresses_gpx():
    assert list_onsets(registry.loads(VALID_FILES["gpx"])) == list_onsets(make_band_song(1, length=3))


@pytest.mark.parametrize("file_type", [*VALID_FILES, "xml"])
def test_mutated_file_converts_or_raises_gtr_ctrl_error(file_type):
    wrap = partial(build_archive, containers.SCORE) if file_type == "xml" else bytes
    rejected_count = sum(
        not converts_without_crash(wrap(mutate_bytes(VALID_FILES.get(file_type, GPIF_XML), seed)), registry.FORMATS)
        for seed in range(120)
    )
    if file_type == "dadagp":  # its parser skips malformed tokens
        assert rejected_count < 10
    else:
        assert rejected_count > 0
