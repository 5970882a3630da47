"""The song library: one SQLite database with every song, version, history step and batch of takes.

Rows of content and history are only ever inserted. The mutable state is each song's name, flags, view settings and
history pointers, and each batch's selected take.
"""

from gtr_ctrl.studio.library.database import Library as Library
