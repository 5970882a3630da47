"""Score-to-Score post-processing of generated notes."""
