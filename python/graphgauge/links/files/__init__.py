"""Files of pairs and of their scores; docs/link-files.md describes them."""
