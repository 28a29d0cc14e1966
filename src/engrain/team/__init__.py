"""Users, tokens, folders, review and the security log."""
