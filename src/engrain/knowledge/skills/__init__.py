"""Skills, by the Agent Skills standard: the kind, SKILL.md, the operations, and folders on disk."""
