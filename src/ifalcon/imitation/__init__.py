"""Demonstrations from records that are not plan files: agents' traces, and states with actions."""
