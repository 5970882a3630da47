"""Readers and writers for tab file formats. `registry` lists them."""
