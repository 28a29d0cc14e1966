"""`engrain admin`: users, tokens, workspaces, roles, folders, review and the security log."""

from cyclopts import App

from engrain.cli.admin import folders, people, review, workspaces

app = App(name="admin", help="Manage users, tokens, folders and review.")
for _position, _command in enumerate([*people.COMMANDS, *workspaces.COMMANDS, folders.app, review.app]):
    if isinstance(_command, App):
        _command.sort_key = _position
        app.command(_command)
    else:
        app.command(_command, sort_key=_position)
