"""The token text of the DadaGP dataset, version 1.1."""
