"""From sets of graphs to a report: describing, scoring, ranking and choosing a protocol."""
