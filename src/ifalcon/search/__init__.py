"""Look-ahead: grounding and heuristic search."""
