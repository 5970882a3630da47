"""Fuzzes the readers and writers with mutated real files, under a memory limit and a timeout. Requires Linux.

python -m benchmarks.fuzz TEST_FILES/formats [--count 10000] [--only gpx dadagp]
"""

import argparse
import random
import resource
import signal
import time
import traceback
from collections import Counter
from copy import copy
from pathlib import Path

from lxml import etree

import gtr_ctrl
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.discovery import find_tabs
from gtr_ctrl.formats.gpif import containers
from gtr_ctrl.formats.musicxml.document import parse_document
from tests.support.gpx_writer import build_bcfs_container
from tests.support.mutation import converts_without_crash, mutate_bytes

MEMORY_LIMIT_BYTES = 2**30
TIMEOUT_SECONDS = 10
MAX_FILE_SIZE = 25_000  # bytes; a larger file is slower, and covers no more code
TEXT_TAB_SUFFIXES = (".tab", ".txt", ".md")
MUSICXML_SUFFIXES = (".musicxml", ".xml", ".mxl")
SOURCE_SUFFIXES = {
    "gp3-5": (".gp3", ".gp4", ".gp5"),
    "gpx": (".gpx",),
    "gp": (".gp",),
    "dadagp": (".gp4", ".gp5"),
    "tab": (".gp4", ".gp5", *TEXT_TAB_SUFFIXES),
    "midi": (".gp4", ".gp5", ".mid"),
    "musicxml": (".gp4", ".gp5", *MUSICXML_SUFFIXES),
}


def mutate_midi(data, seed):
    """Return a mutated MIDI file. Four in five keep the chunk sizes valid, and change only the low 7 bits of bytes."""
    if seed % 5 == 0:
        return mutate_bytes(data, seed)
    rng = random.Random(seed)
    data = bytearray(data)
    for _ in range(rng.choice((1, 3, 10))):
        offset = rng.randrange(rng.choice((min(200, len(data)), len(data))))
        data[offset] = data[offset] & 0x80 | rng.choice((0, 1, 127, rng.randrange(128)))
    return bytes(data)


def mutate_musicxml(data, seed):
    """Return a mutated MusicXML file. Four in five stay well-formed, with changed values or moved elements."""
    if b"FICHIER GUITAR" in data[:32]:
        data = gtr_ctrl.dumps(gtr_ctrl.loads(data).only_bars(range(8)), "musicxml").data
    if seed % 5 == 0:
        return mutate_bytes(data, seed)
    rng = random.Random(seed)
    root = parse_document(data)
    elements = list(root.iter("*"))[1:]
    values = ("", "0", "-1", "1", "2", "3", "7", "13", "99", "0.001", "1e9", "nan", "x", "start", "stop", "TAB")
    for element in rng.choices(elements, k=rng.choice((1, 3, 10, 30))):
        if element.attrib and rng.random() < 0.5:
            element.set(rng.choice(element.keys()), rng.choice(values))
        elif not len(element) and rng.random() < 0.7:
            element.text = rng.choice(values)
        elif rng.random() < 0.5:
            element.tag = rng.choice(elements).tag
        else:
            rng.choice(elements).append(copy(element))
    return etree.tostring(root)


def mutate_file(file_type, data, seed):
    """Return a mutated file. A container's own checks reject most mutations, so two in three target its XML."""
    if file_type == "musicxml":
        return mutate_musicxml(data, seed)
    if file_type == "midi":
        return mutate_midi(
            data if data.startswith(b"MThd") else gtr_ctrl.dumps(gtr_ctrl.loads(data), "midi").data, seed
        )
    if file_type == "tab" and b"FICHIER GUITAR" not in data[:32]:
        return mutate_bytes(data, seed)
    if file_type in ("dadagp", "tab"):
        return mutate_bytes(gtr_ctrl.dumps(gtr_ctrl.loads(data).only_bars(range(8)), file_type).data, seed)
    if file_type == "gp3-5" or seed % 3 == 0:
        return mutate_bytes(data, seed)
    files = containers.unpack_container(data)
    if file_type == "gpx":
        xml = files[containers.SCORE]
        if seed % 6 == 1:
            return mutate_bytes(build_bcfs_container(xml), seed)
        return build_bcfs_container(mutate_bytes(xml, seed))
    return containers.pack_container(files | {containers.SCORE: mutate_bytes(files[containers.SCORE], seed)})


def raise_timeout(*_):
    raise SystemError(f"timed out after {TIMEOUT_SECONDS} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=SOURCE_SUFFIXES, default=SOURCE_SUFFIXES)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    signal.signal(signal.SIGALRM, raise_timeout)
    candidates = sorted({*find_tabs(options.directory), *options.directory.rglob("*.mid")})
    candidates += sorted(
        path for path in options.directory.rglob("*") if path.suffix in TEXT_TAB_SUFFIXES + MUSICXML_SUFFIXES
    )
    paths = [path for path in candidates if path.stat().st_size <= MAX_FILE_SIZE]
    for file_type in options.only:
        sources = [
            path
            for path in paths
            if path.suffix in SOURCE_SUFFIXES[file_type] and converts_without_crash(path.read_bytes(), ())
        ]
        outcomes = Counter()
        max_seconds = 0.0
        for seed in range(options.seed, options.seed + options.count):
            rng = random.Random(f"source {seed}")
            path = rng.choice(sources)
            data = mutate_file(file_type, path.read_bytes(), seed)
            start_time = time.process_time()
            signal.alarm(TIMEOUT_SECONDS)
            try:
                is_readable = converts_without_crash(data, [rng.choice([*registry.FORMATS])])
                outcomes["read" if is_readable else "rejected"] += 1
            except Exception:
                outcomes["crashed"] += 1
                print(f"{file_type}, seed {seed}, {path.name}: {traceback.format_exc(limit=-2)}", flush=True)
            signal.alarm(0)
            max_seconds = max(max_seconds, time.process_time() - start_time)
        print(
            f"{file_type}, from {len(sources)} files: {dict(outcomes)}; the slowest took {max_seconds:.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
