"""Files and tables, for both halves of the package. It imports nothing from either."""
