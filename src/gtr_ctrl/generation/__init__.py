"""Constrained autoregressive decoding with a trained model. Does not import torch.

`scheduler.generate_sequences` is the entry point. It runs one `SequenceState` per request in `DecodingBatch`es.
A `CompactSequence` decodes its header, then one bar per `BarPlan` through a `BarDecoder`, under a `PhraseResampler`.
"""
