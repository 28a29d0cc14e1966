"""The folder tree."""

from typing import Any

from cyclopts import App

from engrain.cli.admin.shared import DEFAULTS, Options, cell, table

app = App(name="folder", help="Manage the company's folders, and who sees them.")


def _visible_to(folder: dict[str, Any]) -> str:
    if folder.get("roles") is not None:
        return cell(["admins", *folder["roles"]])
    return "some roles" if folder["limited"] else "everyone"


def _report(options: Options, result: Any, folders: list[Any]) -> None:
    rows = [{**folder, "visible_to": _visible_to(folder)} for folder in folders]
    options.report(result, table(rows, "id", "path", "items", "visible_to", "description"))


def _change(options: Options, operation: str, /, **arguments: Any) -> None:
    folder = options.call(operation, **arguments)
    _report(options, folder, [folder])


@app.command(name="list")
def list_folders(*, options: Options = DEFAULTS) -> None:
    """List the folders."""
    result = options.call("folder_list")
    _report(options, result, result["folders"])


@app.command
def create(path: str, /, *, description: str = "", options: Options = DEFAULTS) -> None:
    """Create a folder, such as Engineering/Backend.

    Args:
        path: At most four levels deep. Missing parents are made too.
        description: What belongs in it. Agents read this when they file something.
    """
    _change(options, "folder_create", path=path, description=description)


@app.command
def rename(folder: str, name: str, /, *, options: Options = DEFAULTS) -> None:
    """Rename a folder."""
    _change(options, "folder_update", folder=folder, name=name)


@app.command
def describe(folder: str, description: str, /, *, options: Options = DEFAULTS) -> None:
    """Say what belongs in a folder."""
    _change(options, "folder_update", folder=folder, description=description)


@app.command
def move(folder: str, parent: str, /, *, options: Options = DEFAULTS) -> None:
    """Move a folder into another, or with `/` to the top."""
    _change(options, "folder_update", folder=folder, parent=parent)


@app.command
def limit(folder: str, /, *roles: str, options: Options = DEFAULTS) -> None:
    """Limit a folder, with all below it, to admins and these custom roles."""
    _change(options, "folder_limit", folder=folder, roles=list(roles))


@app.command(name="open")
def open_folder(folder: str, /, *, options: Options = DEFAULTS) -> None:
    """Lift a folder's limit."""
    _change(options, "folder_open", folder=folder)


@app.command
def delete(folder: str, /, *, options: Options = DEFAULTS) -> None:
    """Delete a folder. Its contents move to its parent, and keep any limit on who sees them."""
    result = options.call("folder_delete", folder=folder)
    kept = ", and are still limited to its roles" if result["limit_kept"] else ""
    options.report(result, f"Deleted it. Its contents moved to {result['moved_to'] or 'the top'}{kept}.")
