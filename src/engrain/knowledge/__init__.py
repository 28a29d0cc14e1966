"""The kinds of knowledge. A module holds a kind, or operations on one."""
