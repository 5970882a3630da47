"""Edits of an existing song. Generated bars are spliced in, so the other bars are never decoded from tokens."""
