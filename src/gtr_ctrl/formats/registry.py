"""The table of file formats, and the functions that load and save a Score through it.

To add a format, write a package with `read_score` or `write_score`, add a wrapper for each below, and add a
`FormatSpec` to `FORMATS`. The wrappers import a format's modules on first use, which keeps start-up fast.
"""

import codecs
import os
import re
from collections.abc import Buffer, Callable
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from gtr_ctrl.errors import RequestError, TabError
from gtr_ctrl.formats import charsets, limits, signatures
from gtr_ctrl.formats.feature_support import SerializationResult
from gtr_ctrl.formats.importing import ImportedScore
from gtr_ctrl.score import Score
from gtr_ctrl.score.validation import validate_score
from gtr_ctrl.utils.extras import require_extra
from gtr_ctrl.utils.filesystem import check_output_path, write_atomically
from gtr_ctrl.utils.garbage_collection import pause_garbage_collection

# The second parameter of both is the charset of the file's text, or None to choose it automatically.
type ScoreReader = Callable[[bytes, str | None], Score | ImportedScore]
type ScoreWriter = Callable[[Score, str | None], SerializationResult]

TOKENS_SUFFIX = ".tokens.txt"  # used by the files of the DadaGP dataset
_ZIP_SIGNATURE = b"PK\x03\x04"
_XML_DECLARATION = r"\A\ufeff?\s*<\?xml[^>]*>"
_DADAGP_TOKEN = rb"\b(?:(?i:new_measure)\b|downtune:-?[0-9])"


class FormatSpec(NamedTuple):
    """One file format. Suffixes are in lower case."""

    name: str
    suffixes: tuple[str, ...]  # of output files; the first is the default
    writer: ScoreWriter
    reader: ScoreReader | None = None
    input_suffixes: tuple[str, ...] = ()  # of the files that a directory search passes to `reader`
    signature: bytes | None = None  # a regular expression for the first bytes of a file, which selects `reader`
    aliases: tuple[str, ...] = ()  # other names that users may give for the format
    # False if the format has no free text, or keeps the bytes of the input's text even if their charset is unknown.
    transcodes_text: bool = True
    required_modules: tuple[str, ...] = ()  # of the `render` extra

    @property
    def suffix(self) -> str:
        """The default suffix of output files."""
        return self.suffixes[0]


def _read_gp345(data: bytes, charset: str | None) -> Score:
    from gtr_ctrl.formats.gp345.reader import read_score

    return read_score(data, charset)


def _write_gp5(score: Score, charset: str | None) -> SerializationResult:
    from gtr_ctrl.formats.gp345.writer import write_score

    return write_score(score, charset)


def _read_gpif(data: bytes, charset: str | None) -> Score:
    from gtr_ctrl.formats.gpif.reader import read_score

    return read_score(data, charset)


def _write_gpif(score: Score, charset: str | None) -> SerializationResult:
    from gtr_ctrl.formats.gpif.writer import write_score

    return write_score(score, charset)


def _read_musicxml(data: bytes, charset: str | None) -> ImportedScore:
    from gtr_ctrl.formats.musicxml.reader import read_score

    return read_score(data, charset)


def _write_musicxml(score: Score, charset: str | None) -> SerializationResult:
    from gtr_ctrl.formats.musicxml.writer import write_score

    return write_score(score, charset)


def _read_midi(data: bytes, charset: str | None) -> ImportedScore:
    from gtr_ctrl.formats.midi.reader import read_score

    return read_score(data, charset)


def _write_midi(score: Score, charset: str | None) -> SerializationResult:
    from gtr_ctrl.formats.midi.writer import write_score

    return write_score(score, charset)


def _read_text_tab(data: bytes, charset: str | None) -> ImportedScore:
    from gtr_ctrl.formats.text_tab.reader import read_score

    return read_score(data, charset)


def _write_text_tab(score: Score, charset: str | None) -> SerializationResult:
    from gtr_ctrl.formats.text_tab.writer import write_score

    return write_score(score, charset)


def _read_dadagp(data: bytes, charset: str | None) -> Score:
    from gtr_ctrl.formats.dadagp.reader import read_score

    return read_score(data, charset)


def _write_dadagp(score: Score, charset: str | None) -> SerializationResult:
    from gtr_ctrl.formats.dadagp.writer import write_score

    return write_score(score, charset)


def _write_pdf(score: Score, charset: str | None) -> SerializationResult:
    from gtr_ctrl.formats.pdf.writer import write_score

    return write_score(score, charset)


def _write_wav(score: Score, charset: str | None) -> SerializationResult:
    from gtr_ctrl.formats.wav import write_score

    return write_score(score, charset)


FORMATS = {
    spec.name: spec
    for spec in (
        FormatSpec(
            "gp5",
            suffixes=(".gp5",),
            writer=_write_gp5,
            reader=_read_gp345,
            input_suffixes=(".gp3", ".gp4", ".gp5", ".gtp"),
            signature=rb".(FICHIER GUITAR|CLIPBOARD G)",
            transcodes_text=False,
        ),
        FormatSpec(
            "gp",
            suffixes=(".gp",),
            writer=_write_gpif,
            reader=_read_gpif,
            input_suffixes=(".gpx", ".gp"),
            signature=_ZIP_SIGNATURE + rb"|BCF[ZS]",
            aliases=("gp7", "gp8"),
        ),
        FormatSpec(
            "musicxml", suffixes=(".musicxml", ".xml"), writer=_write_musicxml, reader=_read_musicxml, aliases=("xml",)
        ),
        FormatSpec(
            "midi",
            suffixes=(".mid", ".midi"),
            writer=_write_midi,
            reader=_read_midi,
            signature=rb"MThd|RIFF.{4}RMID",
            aliases=("mid",),
        ),
        FormatSpec("tab", suffixes=(".tab",), writer=_write_text_tab, reader=_read_text_tab),
        FormatSpec(
            "dadagp",
            suffixes=(".txt",),
            writer=_write_dadagp,
            reader=_read_dadagp,
            input_suffixes=(TOKENS_SUFFIX,),
            aliases=("txt",),
            transcodes_text=False,
        ),
    )
}
# The tab formats, and the renderings that no program reads back as a tab.
OUTPUT_FORMATS = FORMATS | {
    "pdf": FormatSpec("pdf", (".pdf",), _write_pdf, required_modules=("typst",)),
    "wav": FormatSpec("wav", (".wav",), _write_wav, transcodes_text=False, required_modules=("midirenderer",)),
}
FORMAT_ALIASES = {alias: spec.name for spec in FORMATS.values() for alias in spec.aliases}
NATIVE_FORMATS = tuple(FORMATS[name] for name in ("gp5", "gp", "dadagp"))  # they always store strings and rhythm
INPUT_SUFFIXES = tuple(suffix for spec in NATIVE_FORMATS for suffix in spec.input_suffixes)
OUTPUT_SUFFIXES = tuple(spec.suffix for spec in OUTPUT_FORMATS.values())  # the default of each format


def load(path: str | os.PathLike[str], encoding: str | None = None) -> Score:
    """Return the Score of `read_file`, without the model's choice of strings and rhythm."""
    return read_file(path, encoding).score


def loads(data: Buffer | str, encoding: str | None = None) -> Score:
    """Return the Score of `read_data`, without the model's choice of strings and rhythm."""
    return read_data(data, encoding).score


def read_file(path: str | os.PathLike[str], encoding: str | None = None) -> ImportedScore:
    """Read a file in any input format. The content determines the format, not the extension."""
    try:
        with open(os.fspath(path), "rb") as file:
            limit_name = _get_size_limit_name(file.peek(len(_ZIP_SIGNATURE)))
            status = os.fstat(file.fileno())
            limits.check_limit(limit_name, status.st_size)
            # `read` allocates the requested size in advance. The size of a pipe is unknown.
            data = file.read(status.st_size if S_ISREG(status.st_mode) else limits.LIMITS[limit_name] + 1)
        return read_data(data, encoding)
    except OSError as error:
        raise TabError(f"it cannot be read ({error.strerror}); check the path", path) from error
    except TabError as error:
        raise TabError(t"{error}", path) from error


@pause_garbage_collection()
def read_data(data: Buffer | str, encoding: str | None = None) -> ImportedScore:
    """Like `read_file`, from a file's content: any bytes-like object, or text as a str."""
    check_encoding(encoding)
    if isinstance(data, str):
        if _find_reader_by_signature(data[:64].encode("ascii", "replace")):
            raise TabError("it is a Guitar Pro or MIDI file that was decoded to a str; read it in binary mode")
        data = re.sub(_XML_DECLARATION, "", data).encode(errors="replace")  # its encoding no longer applies
    elif not isinstance(data, Buffer):
        raise RequestError(f"data has type {type(data).__name__}; pass bytes or a str, or use load for a path", "data")
    data = bytes(data)
    limits.check_limit(_get_size_limit_name(data), len(data))
    if not data:
        raise TabError("it is empty; save or download it again")
    result = _select_reader(data)(data, encoding)
    return result if isinstance(result, ImportedScore) else ImportedScore(result)


def _select_reader(data: bytes) -> ScoreReader:
    if signatures.is_gpif_archive(data):
        return _read_gpif
    if signatures.is_musicxml(data):
        return _read_musicxml
    if data.startswith(_ZIP_SIGNATURE):
        signatures.reject_zip_format(data)
    if reader := _find_reader_by_signature(data):
        return reader
    signatures.reject_binary_format(data)
    return _read_dadagp if re.search(_DADAGP_TOKEN, data) else _read_text_tab  # plain text has no signature


def save(score: Score, path: str | os.PathLike[str], encoding: str | None = None, *, force: bool = True) -> list[str]:
    """Write `score` in the format of the extension of `path`, and return the features that the format left out.

    Raises TabError if notes would be lost, except for DadaGP, which is lossy by definition and reports their count.
    With `force=False`, an existing file is not replaced.
    """
    format_name = get_format_from_path(Path(path))
    check_encoding(encoding)
    check_output_path(Path(path), force)
    try:
        result = dumps(score, format_name, encoding)
    except TabError as error:
        raise TabError(t"{error}", path) from error
    write_atomically(Path(path), result.data, overwrite=force)
    return sorted(result.left_out)


@pause_garbage_collection()
def dumps(score: Score, format: str, encoding: str | None = None) -> SerializationResult:
    """Return a file's content in a `format` such as "gp5" or "midi", and the features that the format left out."""
    spec = get_output_format(format)
    check_encoding(encoding)
    validate_score(score)
    result = spec.writer(score, encoding)
    # `kept` marks a Score from a .gp file, whose text is Unicode.
    may_corrupt_text = spec.transcodes_text and encoding is None and not score.kept
    if may_corrupt_text and (charset := charsets.find_suspected_charset(score)):
        result.left_out.add(f"the text's charset (if the text is garbled, specify an encoding such as {charset})")
    return result


def get_output_format(name: str) -> FormatSpec:
    """Return the format called `name`. Raises RequestError if it is unknown, or its dependencies are missing."""
    if not isinstance(name, str) or name not in OUTPUT_FORMATS:
        raise RequestError(f"unknown format {name!r}; choose from {', '.join(OUTPUT_FORMATS)}", "format")
    require_extra(f"writing {name}", "render", OUTPUT_FORMATS[name].required_modules)
    return OUTPUT_FORMATS[name]


def get_format_from_path(path: Path) -> str:
    """Return the name of the format in which to write `path`. Raises RequestError for an unknown extension."""
    for spec in OUTPUT_FORMATS.values():
        if path.suffix.lower() in spec.suffixes:
            return get_output_format(spec.name).name
    raise RequestError(f"{path} has no extension of an output format; use one of {', '.join(OUTPUT_SUFFIXES)}")


def check_encoding(encoding: str | None) -> None:
    """Raise RequestError unless `encoding` is None or names an ASCII-compatible charset."""
    try:
        is_valid = encoding is None or "tab".encode(codecs.lookup(encoding).name) == b"tab"
    except LookupError, TypeError, ValueError:
        is_valid = False
    if not is_valid:
        raise RequestError(
            f"{encoding!r} is not a charset that tabs use; name one such as cp1251, cp1250, gbk, shift_jis or utf-8",
            "encoding",
        )


def _find_reader_by_signature(data: bytes) -> ScoreReader | None:
    for spec in FORMATS.values():
        if spec.signature and re.match(spec.signature, data, re.DOTALL):
            return spec.reader
    return None


def _get_size_limit_name(data: bytes) -> str:
    if data.startswith(_ZIP_SIGNATURE):
        return "bytes in its archive"
    return "bytes of XML" if signatures.is_musicxml(data) else "bytes"
