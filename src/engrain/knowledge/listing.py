"""Lists of items, newest first, in pages whose cost does not depend on the size of the store."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated

from pydantic import Field
from sqlalchemy import ColumnElement, select, tuple_
from typing_extensions import TypedDict

from engrain.knowledge import shapes
from engrain.knowledge.item import SPELLING_FACET, SPELLING_STEP, TAG_FACET
from engrain.store.caller import Scope
from engrain.store.gate import to_json
from engrain.store.kinds import Kind
from engrain.store.labels import ABOUT
from engrain.store.query import Query
from engrain.store.reader import Reader
from engrain.store.record import Json, Record
from engrain.store.tables import facets, records, spans

DEFAULT_PAGE = 1000
MAX_PAGE = 10_000
_spelling = facets.alias("spelling")


class Paging(TypedDict, total=False):
    scope: Scope | None
    limit: Annotated[int | None, Field(ge=1, le=MAX_PAGE, description=f"Rows in a page, by default {DEFAULT_PAGE:,}")]
    cursor: Annotated[int | None, Field(description="`next_cursor` of the page before")]


def matching(
    kind: type[Kind], project_ids: Iterable[int] | int | None = None, tags: list[str] | None = None, **equal: object
) -> Query:
    """Records in any of the projects, with any of the tags in any letter case, and with the given values."""
    query = Query((kind.kind_name,))
    if project_ids is not None:
        query = query.linked(ABOUT, [project_ids] if isinstance(project_ids, int) else project_ids)
    if tags:
        query = query.where(TAG_FACET, *(tag.strip().casefold() for tag in tags))
    for field, value in equal.items():
        if value not in (None, ""):
            query = query.where(field, value)
    return query


def at_least(query: Query, importance: int | None) -> Query:
    return query if importance is None or importance <= 1 else query.where("importance", *range(importance, 11))


def name_contains(text: str) -> list[ColumnElement[bool]]:
    """Conditions that keep named records with `text` in a name or an alias, in any letter case."""
    folded = text.casefold()[: 6 * SPELLING_STEP]
    conditions: list[ColumnElement[bool]] = []
    for start in range(0, len(folded), SPELLING_STEP):
        piece = to_json(folded[start : start + SPELLING_STEP])[1:-1]
        holders = select(*_spelling.c["record_id", "number"]).where(
            _spelling.c.field == SPELLING_FACET, _spelling.c.value.contains(piece, autoescape=True)
        )
        conditions.append(tuple_(records.c.id, spans.c.number).in_(holders))
    return conditions


def page(db: Reader, query: Query, paging: Paging, *conditions: ColumnElement[bool]) -> tuple[list[Record], Json]:
    """One page, and `total_count` with `next_cursor` if more follow."""
    query = replace(query, scope=paging.get("scope"))
    limit, cursor = paging.get("limit") or DEFAULT_PAGE, paging.get("cursor")
    found = db.find(query, *conditions, limit=limit + 1, before_id=cursor)
    more = {"next_cursor": found[limit - 1].id} if len(found) > limit else {}
    if not more and cursor is None:
        return found, {"total_count": len(found)}
    return found[:limit], {"total_count": db.count(query, *conditions), **more}


def rows(db: Reader, name: str, query: Query, paging: Paging, *conditions: ColumnElement[bool]) -> Json:
    found, counts = page(db, query, paging, *conditions)
    return {name: shapes.summaries(db, found), **counts}
