"""The look-ups that several pages make."""

from engrain.dashboard.visit import PAGE_SIZE, Visit
from engrain.store.record import Json

_MOST_HITS = 100
_WHOLE_PAGE = 10**6
"""A token budget that never cuts a page short."""


def find(visit: Visit, **filters: object) -> Json:
    """A page of what matches the address's `q`, best first, or without one, of the newest."""
    query, position = visit.asked("q"), visit.asked_number("cursor")
    if not query:
        return newest(visit, cursor=position or None, **filters)
    # A ranking has no cursor, so a later page asks for more and skips what was shown.
    end = position + PAGE_SIZE
    found: Json = visit.call(
        "memory_search", query=query, limit=min(end + 1, _MOST_HITS), explain=True, max_tokens=_WHOLE_PAGE, **filters
    )
    hits = found["results"]
    return {**found, "results": hits[position:end], "next_cursor": end if len(hits) > end else None}


def newest(visit: Visit, limit: int = PAGE_SIZE, **filters: object) -> Json:
    found: Json = visit.call("memory_search", limit=limit, max_tokens=_WHOLE_PAGE, **filters)
    return found


def projects(visit: Visit) -> dict[int, str]:
    """The newest projects, by name, for a menu."""
    found = newest(visit, _MOST_HITS, kind="project")["results"]
    return {project["id"]: project["title"] for project in sorted(found, key=lambda one: one["title"].casefold())}


def folders(visit: Visit) -> list[Json]:
    found = visit.call("folder_list")["folders"] if visit.can("folder_list") else []
    return [{**folder, "parent": folder["path"].rpartition("/")[0]} for folder in found]
