"""The studio: a local server for the public API, and a page that uses it."""
