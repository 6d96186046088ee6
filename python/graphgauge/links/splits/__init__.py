"""A split, whoever made it, and its files."""
