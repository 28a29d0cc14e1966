"""The client of a team server: its address, the tokens kept for it, and a Backend that calls it."""
