"""The Model Context Protocol way in."""
