"""From scores to metrics, their errors and their charts."""
