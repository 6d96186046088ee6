"""The checks of an audit. Each takes the `Evidence`, adds findings to it, and returns a count."""
