"""Backups and moves of a store, and checks and repairs of it and its models."""
