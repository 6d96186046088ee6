"""Edge lists, score files and saved splits; docs/link-files.md describes them."""
