"""What an agent knows: conditions, actions, indexed beliefs and matching."""
