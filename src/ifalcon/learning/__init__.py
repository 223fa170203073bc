"""Turning experience into plans, and keeping those that rehearsal bears out."""
