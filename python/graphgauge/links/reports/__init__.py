"""Several methods' figures, as tables and pages."""
