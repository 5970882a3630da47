"""File system and process utilities, with no knowledge of music."""
