"""The training corpus: a directory of tabs that is parsed, deduplicated, split and stored once."""
