"""Model configuration and serialization, without torch."""
