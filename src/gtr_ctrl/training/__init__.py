"""Training a model on a prepared corpus, in PyTorch."""
