"""What a repository remembers: its decision log, its wiki and their mirror in `.engrain/`."""
