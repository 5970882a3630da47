"""The archive formats: zip for .gp, and the BCFS file system (BCFZ if compressed) for .gpx."""

import io
import struct
import zipfile

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.formats.zip_archives import ZIP_ERRORS, read_zip_member

SCORE = "Content/score.gpif"
PARTS = "Content/PartConfiguration"
_SECTOR_SIZE = 4096
# The fields of a BCFS directory entry.
_ENTRY_NAME = slice(4, 131)
_ENTRY_SIZE_OFFSET = 0x8C
_ENTRY_SECTORS_OFFSET = _ENTRY_SIZE_OFFSET + 8
_BIT_REVERSAL = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def unpack_container(data: bytes) -> dict[str, bytes]:
    """Return the files of a .gp or .gpx archive, keyed by their paths in a .gp archive."""
    try:
        if data.startswith(b"BCF"):
            return _read_bcfs(_decompress_bcfz(data) if data.startswith(b"BCFZ") else data)
        return _read_zip(data)
    except ZIP_ERRORS as error:
        raise TabError("the archive is cut short or damaged; save or download it again") from error


def pack_container(files: dict[str, bytes]) -> bytes:
    """Return a .gp archive of `files`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            # ZipInfo has a fixed timestamp, which makes the output reproducible. Audio assets are already compressed.
            method = zipfile.ZIP_STORED if "Assets/" in name else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def _read_zip(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
        if SCORE not in archive.namelist():
            raise TabError("the file is a zip archive, not a tab; extract it and pass the tab inside")
        limits.check_limit("bytes of XML", archive.getinfo(SCORE).file_size)
        limits.check_limit("bytes in its archive", sum(entry.file_size for entry in entries))
        return {entry.filename: read_zip_member(archive, entry.filename, "bytes in its archive") for entry in entries}


def _decompress_bcfz(data: bytes) -> bytes:
    """Decode an LZ77 bit stream. Most fields are stored low bit first, so the bits of each byte are reversed."""
    (size,) = struct.unpack_from("<I", data, 4)
    limits.check_limit("bytes of XML", size)
    stream = data[8:].translate(_BIT_REVERSAL)
    output = bytearray()
    bit_offset = 0
    bit_count = 8 * len(stream)
    while bit_offset < bit_count and len(output) < size:
        bits = int.from_bytes(stream[bit_offset >> 3 : (bit_offset >> 3) + 6], "little") >> (bit_offset & 7)
        if bits & 1:  # a back-reference: a 4-bit width, then a distance and a length of that width
            width = _BIT_REVERSAL[bits >> 1 & 15] >> 4
            mask = (1 << width) - 1
            distance = bits >> 5 & mask
            length = bits >> (5 + width) & mask
            start = len(output) - distance
            output += output[start : start + length]
            bit_offset += 5 + 2 * width
        else:  # literals: a 2-bit count, then that many bytes
            count = bits >> 1 & 3
            output += (bits >> 3 & 0xFFFFFF).to_bytes(3, "little")[:count].translate(_BIT_REVERSAL)
            bit_offset += 3 + 8 * count
    if len(output) + _SECTOR_SIZE < size:  # Guitar Pro's own streams often end 1 or 2 bytes early
        raise EOFError(f"decompressed {len(output)} of {size} bytes")
    return bytes(output)


def _read_bcfs(data: bytes) -> dict[str, bytes]:
    """Return `SCORE` and `PARTS`. Sector 1 is the entry of the root directory, which lists the files' entries."""
    sectors = memoryview(data)[4:]

    def read_sector(index: int) -> bytes:
        return bytes(sectors[index * _SECTOR_SIZE : (index + 1) * _SECTOR_SIZE]).ljust(_SECTOR_SIZE, b"\0")

    def read_content(entry: bytes) -> bytes:
        return b"".join(map(read_sector, _parse_sector_indices(entry[_ENTRY_SECTORS_OFFSET:])))

    files = {}
    for entry in map(read_sector, _parse_sector_indices(read_content(read_sector(1))[:_SECTOR_SIZE])):
        name = "Content/" + entry[_ENTRY_NAME].partition(b"\0")[0].decode("latin-1")
        if name in (SCORE, PARTS):
            (size,) = struct.unpack_from("<I", entry, _ENTRY_SIZE_OFFSET)
            files[name] = read_content(entry)[:size]
    if SCORE not in files:
        raise EOFError(f"no entry for {SCORE}")
    return files


def _parse_sector_indices(table: bytes) -> list[int]:
    """Parse a zero-terminated array of uint32."""
    indices = [index for (index,) in struct.iter_unpack("<I", table)]
    return indices[: indices.index(0)] if 0 in indices else indices
