"""Changes that start from a song's own notes: transposition, variation, simplification and harmonization."""
