"""The whole store as nodes and edges, now and at any time."""
