"""The plan library: a fusion ART network, its text, and selection by resonance."""
