"""The papers' experiments and the bundled domains."""
