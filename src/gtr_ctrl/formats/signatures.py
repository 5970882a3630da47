"""Identification of MusicXML, and of files that no reader supports, so that the error can name the format."""

import io
import re
import zipfile
from contextlib import suppress

from gtr_ctrl.errors import TabError

_EXPORT = "open it in {} and export it as Guitar Pro (.gp5)"
_TUXGUITAR = f"it is a TuxGuitar file; {_EXPORT.format('TuxGuitar')}"
_MUSESCORE = "it is a MuseScore file; export it as MusicXML"
_NO_NOTE_DATA = "it is {}, which has no note data; use the Guitar Pro file that it was made from"
_EXTRACT = "it is {}; extract it and pass the tab that it contains"
_DOWNLOAD = "it is {}, not a tab; download the Guitar Pro file itself"
_DOCUMENT = _NO_NOTE_DATA.format("a word processor document")

# Each pattern is matched at offset 0.
_BINARY_SIGNATURES = {
    rb"\x1f\x8b": "it is compressed with gzip, or is a Power Tab 2 file (.pt2); decompress it, or export it as .gp5",
    rb"Rar!\x1a\x07": _EXTRACT.format("a RAR archive"),
    rb"7z\xbc\xaf\x27\x1c": _EXTRACT.format("a 7z archive"),
    rb"BZh[1-9]": _EXTRACT.format("compressed with bzip2"),
    rb"\xfd7zXZ\0": _EXTRACT.format("compressed with xz"),
    rb"\x28\xb5\x2f\xfd": _EXTRACT.format("compressed with Zstandard"),
    rb".{257}ustar[\0 ]": _EXTRACT.format("a tar archive"),
    rb".{1,4}T\0?u\0?x\0?G\0?u\0?i\0?t\0?a\0?r\0?[ _]\0?[Ff]": _TUXGUITAR,
    rb"ptab": f"it is a Power Tab file; {_EXPORT.format('TuxGuitar or Guitar Pro')}",
    rb"TBT": "it is a TabIt file; export it as MIDI in TabIt, and convert that to .gp5 in a tab editor",
    rb"\x0fSIBELIUS": "it is a Sibelius file; export it as MusicXML",
    rb"ENIGMA ": "it is a Finale file; export it as MusicXML",
    rb"%PDF-": _NO_NOTE_DATA.format("a PDF document"),
    rb"\{\\rtf|\xd0\xcf\x11\xe0": _DOCUMENT,
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP": _NO_NOTE_DATA.format("an image"),
    rb"ID3[\x02-\x04]|\xff[\xfb\xf3]|OggS|fLaC|RIFF.{4}WAVE|.{4}ftyp": _NO_NOTE_DATA.format("an audio or video file"),
    rb"\0\x05\x16\x07": 'it is a macOS metadata file; pass the file of the same name without the "._" prefix',
    rb"L\0\0\0\x01\x14\x02\0": "it is a Windows shortcut; pass the file that it points to",
    rb"\0{512}": "it starts with zero bytes, as an incomplete download does; download it again",
}
# Each pattern is searched for in the start of the text.
_TEXT_SIGNATURES = {
    r"<museScore": _MUSESCORE,
    r"<TuxGuitarFile": _TUXGUITAR,
    r"<GPIF": "it is the XML from inside a Guitar Pro file; pass the .gp or .gpx file itself",
    r"(?i)<!doctype html|<html|<head|<body": _DOWNLOAD.format("a web page (HTML)"),
    r"\A\s*<": _DOWNLOAD.format("a web page or XML"),
    r"\Aversion https://git-lfs": "it is a Git LFS pointer; run `git lfs pull` to download the tab",
}
# Each pattern is matched against the names of a zip archive's members.
_ARCHIVE_MEMBERS = {
    r"version\.txt": _TUXGUITAR,
    r"[^/]*\.mscx": _MUSESCORE,
    r"word/document\.xml|META-INF/manifest\.xml": _DOCUMENT,
}
_TEXT_PREFIX_LENGTH = 8192


def is_gpif_archive(data: bytes) -> bool:
    """Return whether `data` is the zip archive of a .gp file. Member names are stored uncompressed, at its end."""
    return data.startswith(b"PK\x03\x04") and data.rfind(b"Content/score.gpif") > 0


def is_musicxml(data: bytes) -> bool:
    """Return whether `data` is a MusicXML document in UTF-8, UTF-16 or a legacy charset, or a .mxl archive."""
    if data.startswith(b"PK\x03\x04"):
        members = _list_zip_members(data)
        return "META-INF/container.xml" in members and not any(name.endswith((".mscx", ".gpif")) for name in members)
    prefix = data[: 8 * _TEXT_PREFIX_LENGTH].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return prefix.startswith(b"<") and re.search(rb"(<|DOCTYPE )score-(part|time)wise", prefix) is not None


def _list_zip_members(data: bytes) -> list[str]:
    # The Guitar Pro reader reports a corrupt archive.
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.namelist()
    return []


def reject_binary_format(data: bytes) -> None:
    """Raise TabError if `data` starts with the signature of an unsupported format."""
    for pattern, reason in _BINARY_SIGNATURES.items():
        if re.match(pattern, data, re.DOTALL):
            raise TabError(reason)


def reject_text_format(text: str) -> None:
    """Raise TabError if `text`, which is not DadaGP, is in a known unsupported format."""
    for pattern, reason in _TEXT_SIGNATURES.items():
        if re.search(pattern, text[:_TEXT_PREFIX_LENGTH]):
            raise TabError(reason)


def reject_zip_format(data: bytes) -> None:
    """Raise TabError if the zip archive in `data`, which is not a .gp file, is another program's document."""
    members = _list_zip_members(data)
    for pattern, reason in _ARCHIVE_MEMBERS.items():
        if any(re.fullmatch(pattern, member) for member in members):
            raise TabError(reason)
