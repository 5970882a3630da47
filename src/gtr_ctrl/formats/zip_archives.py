"""Bounded reading of the members of a zip archive."""

import struct
import zipfile
import zlib

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError)
_ENCRYPTED_FLAG = 1


def read_zip_member(archive: zipfile.ZipFile, name: str, limit_name: str) -> bytes:
    """Return the content of `name`, whose unpacked size is at most `LIMITS[limit_name]`."""
    entry = archive.getinfo(name)
    limits.check_limit(limit_name, entry.file_size)
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise TabError("the file is locked with a password; unlock it in the program that saved it")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError("unsupported compression method")
    # An explicit size bounds decompression, even if the stream is longer than its header declares.
    return archive.open(entry).read(entry.file_size + 1)
