"""Genre classification: GPBERT, and a linear classifier as its baseline."""

GENRES = ("metal", "rock", "punk", "folk", "classical")  # the paper's classes
