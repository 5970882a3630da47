"""Training objectives: each builds its batches and computes its validation metric."""
