"""The tables that papers report for generated molecules."""
