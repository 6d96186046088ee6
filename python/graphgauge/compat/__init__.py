"""Drop-in replacements for the evaluation code of other tools; see ``docs/switching.md``."""
