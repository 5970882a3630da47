"""A writer of Guitar Pro 6 containers, so that tests can build .gpx files. gtr-ctrl itself only reads them."""

import math
import struct

SECTOR_SIZE = 4096


def _pack_entry(entry_type, name, size, sectors):
    header = (struct.pack("<I", entry_type) + name).ljust(0x8C, b"\0") + struct.pack("<II", size, 0)
    return (header + struct.pack(f"<{len(sectors)}I", *sectors)).ljust(SECTOR_SIZE, b"\0")


def _format_bits_lsb_first(number, width):
    return f"{number:0{width}b}"[::-1]


def build_bcfs_container(xml):
    """Return an uncompressed .gpx: a sector-based file system with a root directory and `score.gpif`."""
    sectors = range(4, 4 + math.ceil(len(xml) / SECTOR_SIZE))
    listing = struct.pack("<I", 2).ljust(SECTOR_SIZE, b"\0")
    entries = _pack_entry(1, b"/", 4, [3]) + _pack_entry(2, b"score.gpif", len(xml), sectors)
    return b"BCFS" + bytes(SECTOR_SIZE) + entries + listing + xml


def build_gpx(xml):
    """Return a .gpx compressed with BCFZ, an LZ77 variant, using only 20-byte matches and literals."""
    container = build_bcfs_container(xml)
    bits = []
    offset = 0
    while offset < len(container):
        match_offset = (
            container.rfind(container[offset : offset + 20], max(offset - 1000, 0), offset)
            if offset + 20 <= len(container)
            else -1
        )
        if match_offset >= 0:
            bits.append(f"1{10:04b}{_format_bits_lsb_first(offset - match_offset, 10)}{_format_bits_lsb_first(20, 10)}")
            offset += 20
        else:
            literal = container[offset : offset + 3]
            bits.append(f"0{_format_bits_lsb_first(len(literal), 2)}" + "".join(f"{byte:08b}" for byte in literal))
            offset += len(literal)
    stream = "".join(bits)
    stream += "0" * (-len(stream) % 8)
    return b"BCFZ" + struct.pack("<I", len(container)) + int(stream, 2).to_bytes(len(stream) // 8)
