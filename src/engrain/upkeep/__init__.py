"""Checks and repairs of a store and its models."""
