"""Reproducing the experiments of Sarmento et al. (2023): prompts, samples, statistics and a report."""
