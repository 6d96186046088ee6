"""The ways to make a split."""
