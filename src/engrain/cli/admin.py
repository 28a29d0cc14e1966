"""`engrain admin`: users, tokens, workspaces, roles, folders, review and the security log."""
