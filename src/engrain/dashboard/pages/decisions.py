"""A project's decision log and its wiki."""

from starlette.responses import Response

from engrain.dashboard import finding
from engrain.dashboard.routing import page
from engrain.dashboard.visit import PAGE_SIZE, Visit
from engrain.repo.kinds import EntryKind
from typing import get_args


@page("/decisions")
def log(visit: Visit) -> Response:
    found = visit.call("entry_list", kind=visit.asked("kind") or None, include_superseded=True, **_paging(visit))
    return visit.render("decisions.html", found=found, kinds=get_args(EntryKind), projects=finding.projects(visit))


@page("/decisions/wiki")
def wiki(visit: Visit) -> Response:
    found = visit.call("page_list", **_paging(visit))
    return visit.render("decisions.html", found=found, wiki=True, projects=finding.projects(visit))


@page("/decisions/wiki/{repository}/{name}")
def page_by_name(visit: Visit, repository: str, name: str) -> Response:
    """Where the links between wiki pages lead."""
    return visit.go(f"/records/{visit.call('page_get', name=name.removesuffix('.md'), project=repository)['id']}")


def _paging(visit: Visit) -> dict[str, object]:
    project = visit.asked_number("project")
    return {"project": f"#{project}" if project else None, "limit": PAGE_SIZE, "cursor": visit.asked_number("cursor") or None}
