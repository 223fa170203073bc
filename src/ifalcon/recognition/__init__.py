"""Telling what another agent is after, from the actions that it is seen to take."""
