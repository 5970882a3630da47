"""Tuning of glibc's malloc for training on a CPU."""

import ctypes
import platform

# Parameters of mallopt, from malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def tune_malloc() -> None:
    """Keep freed memory in the process. This cannot be undone, so only a program that owns the process may call it.

    By default glibc returns each large tensor to the kernel, and the next step page-faults on all of it again.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 2**30)
        mallopt(_M_MMAP_THRESHOLD, 2**25)
