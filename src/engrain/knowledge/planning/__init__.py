"""Plans, their tasks, and the criteria and dependencies that gate those."""
