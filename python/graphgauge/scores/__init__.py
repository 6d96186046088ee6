"""Scores other than MMD, computed from descriptor rows."""
