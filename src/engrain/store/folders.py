"""The folder tree as a caller sees it."""

from sqlalchemy import select

from engrain.errors import Ambiguous, NotFound
from engrain.store.reader import Reader
from engrain.store.tables import folders

SEPARATOR = "/"


def folder_paths(db: Reader) -> dict[int, str]:
    """Each visible folder's path, such as `Engineering/Backend`."""
    statement = select(*folders.c["id", "parent_id", "name"]).where(
        folders.c.workspace_id == db.caller.workspace_id, folders.c.id.not_in(db.caller.hidden_folders)
    )
    rows = {row.id: row for row in db.execute(statement)} if db.caller.readable_scopes else {}

    def path(folder_id: int) -> str:
        row = rows[folder_id]
        return str(row.name) if row.parent_id is None else f"{path(row.parent_id)}{SEPARATOR}{row.name}"

    return {folder_id: path(folder_id) for folder_id in rows}


def find_folder(db: Reader, path: str) -> int:
    """The folder with this path, or the only one whose path ends so. Letter case does not matter."""
    wanted = SEPARATOR.join(part.strip() for part in path.strip().strip(SEPARATOR).split(SEPARATOR)).casefold()
    paths = folder_paths(db)
    found = [key for key, known in paths.items() if known.casefold() == wanted]
    found = found or [key for key, known in paths.items() if known.casefold().endswith(SEPARATOR + wanted)]
    if len(found) > 1:
        raise Ambiguous(f"Several folders have that name. Use a full path: {', '.join(paths[key] for key in found)}.")
    if not found:
        known = ", ".join(sorted(paths.values())[:50]) or "none yet"
        raise NotFound(f"There is no such folder. Leave `folder` out, or use an existing one: {known}.")
    return found[0]


def with_subfolders(db: Reader, folder_id: int) -> tuple[int, ...]:
    paths = folder_paths(db)
    return (folder_id, *(key for key, path in paths.items() if path.startswith(paths[folder_id] + SEPARATOR)))
