"""Constraints on the tokens of one track in one bar, applied by rejection sampling.

To add one, implement `base.Constraint` and select it in `factory.build_constraints`.
"""
