"""Tokenizers: a Score as token IDs and input features, with the set of tokens that may follow each position."""
