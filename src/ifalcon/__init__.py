"""Agents that learn their own plans."""
