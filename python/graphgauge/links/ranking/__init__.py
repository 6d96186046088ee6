"""Any model against every candidate: ranks, top-k lists and the best new links."""
