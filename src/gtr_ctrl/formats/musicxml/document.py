"""Unpack and parse a MusicXML file, and read numbers and text from its elements."""

import io
import re
import zipfile
from collections import defaultdict
from contextlib import suppress

from lxml import etree

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.formats.zip_archives import ZIP_ERRORS, read_zip_member

_CONTAINER = "META-INF/container.xml"
_MAX_NUMBER = 1e12
_MAX_QUOTED_LENGTH = 20


def parse_document(data: bytes) -> Element:
    """Return the root element of a .musicxml or .mxl file."""
    root = _parse_xml(_unpack_archive(data) if data.startswith(b"PK") else data)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise TabError("its XML is not a MusicXML score; export the song as MusicXML again")
    # Guitar Pro writes frets and effects as <?GP7 <root>...</root>?>. They become ordinary elements.
    for instruction in list(root.iter(etree.ProcessingInstruction)):
        parent = instruction.getparent()
        assert parent is not None
        if isinstance(instruction, etree._ProcessingInstruction) and instruction.target.startswith("GP"):
            with suppress(TabError):  # other readers ignore a processing instruction, so a malformed one is no error
                parent.extend(list(_parse_xml((instruction.text or "").encode())))
    return root


def _parse_xml(data: bytes) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_blank_text=True, remove_comments=True
    )
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise TabError(
            f"its XML is cut short or damaged at line {error.lineno}; export or download it again"
        ) from error
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():
        raise TabError("its XML declares entities, which are not resolved; export it again from a score editor")
    return root


def _unpack_archive(data: bytes) -> bytes:
    """Return the first root file that the archive's container lists, or else its first XML file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            container = _parse_xml(read_zip_member(archive, _CONTAINER, "bytes of XML"))
            candidates = [element.get("full-path") for element in container.iter("{*}rootfile")]
            # The container and the zip directory often disagree on the encoding of a non-ASCII name.
            candidates += [name for name in names if re.fullmatch(r"(?!META-INF|__MACOSX).*\.(music)?xml", name)]
            if not (name := next((name for name in candidates if name in names), None)):
                raise TabError("it is a compressed MusicXML file without a score; export it again")
            return read_zip_member(archive, name, "bytes of XML")
    except ZIP_ERRORS as error:
        raise TabError("the archive is cut short or damaged; save or download it again") from error


def list_parts(root: Element) -> list[tuple[str, dict[int, Element]]]:
    """Return each part's id, and by bar index the elements that contain its notes."""
    if root.tag == "score-partwise":
        parts = [(part.get("id", ""), dict(enumerate(part.findall("measure")))) for part in root.findall("part")]
    else:
        measures_by_id: dict[str, dict[int, Element]] = defaultdict(dict)
        for bar_index, measure in enumerate(root.findall("measure")):
            for part in measure.findall("part"):
                part.set("implicit", measure.get("implicit", "no"))
                measures_by_id[part.get("id", "")][bar_index] = part
        parts = list(measures_by_id.items())
    limits.check_limit("tracks", len(parts))
    limits.check_limit("bars", max((max(measures, default=-1) + 1 for _, measures in parts), default=0))
    limits.check_limit("beats", int(root.xpath("count(*/*/note) - count(*/*/note/chord)")))
    return parts


def read_text(element: Element, path: str = ".") -> str:
    """Return the text at `path` as one printable line, or "" if there is none."""
    text = " ".join((element.findtext(path) or "").split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text)).strip()


def parse_number(text: str | None, name: str, default: float = 0) -> float:
    """Return `text` as a number, or `default` if it is blank. The ValueError names the field `name`."""
    if not text or text.isspace():
        return default
    with suppress(ValueError):
        if abs(number := float(text.replace(",", "."))) < _MAX_NUMBER:  # some exporters use the locale's comma
            return number
    raise ValueError(f"{name} is {text[:_MAX_QUOTED_LENGTH]!r}, not a valid number")


def read_number(element: Element, path: str, default: float = 0) -> float:
    return parse_number(element.findtext(path), path, default)


def read_integer(element: Element, path: str, default: int = 0) -> int:
    return round(read_number(element, path, default))


def read_pitch(element: Element, prefix: str = "") -> int:
    """Return the MIDI pitch of the step, alter and octave in `element`, whose tags start with `prefix`."""
    fields = {child.tag: child.text for child in element}
    step = (fields.get(f"{prefix}step") or "").strip().upper()
    if len(step) != 1 or step not in "ABCDEFG":
        raise ValueError(f"{prefix}step is {step[:_MAX_QUOTED_LENGTH]!r}, not a letter from A to G")
    octave = round(parse_number(fields.get(f"{prefix}octave"), "octave", 4))
    pitch = 12 * (octave + 1) + "C D EF G A B".index(step) + round(parse_number(fields.get(f"{prefix}alter"), "alter"))
    if not 0 <= pitch < 144:
        raise ValueError(f"pitch {pitch} is outside octaves -1 to 10")
    return pitch
