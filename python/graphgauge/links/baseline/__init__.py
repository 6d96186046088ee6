"""Choosing and running the baselines of a split."""
