"""The agent: its cycle, its intentions, its improvisers and the worlds that it acts in."""
