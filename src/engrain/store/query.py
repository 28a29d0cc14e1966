"""Describes a set of records, and turns the description into SQL that includes the visibility rule."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from sqlalchemy import BigInteger, ColumnElement, FromClause, Select, and_, bindparam, case, exists, or_, select

from engrain.store.caller import Caller, Scope
from engrain.store.kinds import KINDS, Link
from engrain.store.tables import facets, records, spans, versions
from engrain.store.visibility import visible, visible_ends, visible_record
from engrain.times import FOREVER

NOW = bindparam("now", type_=BigInteger)
"""The reader's present. `Reader.execute` supplies it, so that statements can be built once and kept."""

_MAX_FACET_LENGTH = 200
_other_span = spans.alias("other_span")


def facet_value(value: object) -> str:
    """A property's value as the index holds it. JSON keeps 1 and "1" apart."""
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    text = json.dumps(whole, ensure_ascii=False, sort_keys=True)
    return text if len(text) <= _MAX_FACET_LENGTH else hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Query:
    """Conditions combine with AND; the values inside one condition, with OR. None means any."""

    kinds: tuple[str, ...] | None = None
    """None is every kind that is not internal; links and proposals must be named."""
    ids: tuple[int, ...] | None = None
    keys: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None
    sources: tuple[int, ...] | None = None
    targets: tuple[int, ...] | None = None
    scope: Scope | None = None
    folders: tuple[int, ...] | None = None
    facets: tuple[tuple[str, tuple[str, ...]], ...] = ()
    links: tuple[tuple[str, tuple[int, ...]], ...] = ()
    as_of: int | None = None
    known_at: int | None = None
    validity: Literal["valid", "nearest", "any"] = "valid"
    """`nearest` adds records that have ended or not begun, with their closest version; `any` gives every span."""
    deleted: bool = False
    """With `nearest` or `any`, include deleted records. `valid` finds them only before their deletion."""

    def where(self, field: str, *values: object) -> Self:
        """Keep records whose `field` is, or holds, one of `values`. Put the most selective condition first."""
        return replace(self, facets=(*self.facets, (field, tuple(map(facet_value, values)))))

    def linked(self, label: str, target_ids: Iterable[int]) -> Self:
        """Keep records that have a `label` link to one of the targets."""
        return replace(self, links=(*self.links, (label, tuple(target_ids))))


def in_time(span: FromClause, query: Query) -> ColumnElement[bool]:
    """Whether a span holds at the query's two times. Without `as_of`, `known_at` also sets the valid time."""
    instant = _valid_instant(query)
    return and_(_believed(span, query), span.c.valid_from <= instant, span.c.valid_to > instant)


def _valid_instant(query: Query) -> ColumnElement[int] | int:
    return next((instant for instant in (query.as_of, query.known_at) if instant is not None), NOW)


def _believed(span: FromClause, query: Query) -> ColumnElement[bool]:
    if query.known_at is None:
        return span.c.tx_to == FOREVER
    return and_(span.c.tx_to > query.known_at, span.c.tx_from <= query.known_at)


def _validity(query: Query) -> ColumnElement[bool]:
    if query.validity == "valid":
        return in_time(spans, query)
    conditions = [_believed(spans, query)]
    if not query.deleted:
        conditions.append(records.c.deleted_at.is_(None))
    if query.validity == "nearest":
        other, instant = _other_span.c, _valid_instant(query)
        begun = case((other.valid_from <= instant, other.valid_from))
        closer = exists().where(
            other.record_id == spans.c.record_id,
            _believed(_other_span, query),
            or_(begun > spans.c.valid_from, and_(other.valid_from < spans.c.valid_from, spans.c.valid_from > instant)),
        )
        conditions.append(~closer)
    return and_(*conditions)


def _one_of(column: ColumnElement[Any], values: tuple[Any, ...]) -> ColumnElement[bool]:
    return column == values[0] if len(values) == 1 else column.in_(values)


def _access(caller: Caller, kinds: tuple[str, ...]) -> list[ColumnElement[bool]]:
    if Link.kind_name not in kinds:
        return [visible_record(caller)]
    return [visible_record(caller), visible_ends(caller)] if len(kinds) == 1 else [visible(caller)]


def select_records(
    caller: Caller, query: Query, *columns: Any, with_data: bool = False, start: Iterable[ColumnElement[bool]] = ()
) -> tuple[Select[Any], Any]:
    """The statement over `records` and `spans`, and the id column that an index can return in order.

    Planners guess badly how selective a tag or a link is, so the statement itself says where to start: at the
    `start` conditions, ids, keys or ends, else at the first link condition, else at the first facet, else at the kind.
    """
    kinds = query.kinds or tuple(name for name, kind in KINDS.items() if not kind.internal)
    exact = {"id": query.ids, "key": query.keys, "source_id": query.sources, "target_id": query.targets}
    narrow = [*start, *(_one_of(records.c[name], values) for name, values in exact.items() if values is not None)]
    conditions = [*narrow, *_access(caller, kinds), spans.c.record_id == records.c.id, _validity(query)]
    source: FromClause = records
    order: ColumnElement[int] = records.c.id
    started = bool(narrow)

    for position, (label, target_ids) in enumerate(query.links):
        link, link_span = _aliases(position)[:2]
        joined = [link.c.label == label, _one_of(link.c.target_id, target_ids), visible_record(caller, link)]
        joined += [link_span.c.record_id == link.c.id, _link_holds(link, link_span, query)]
        if started:
            conditions.append(exists().where(link.c.source_id == records.c.id, *joined))
        else:
            conditions.append(records.c.id.in_(select(link.c.source_id).where(*joined)))
            started = True

    for position, (field, values) in enumerate(query.facets):
        facet = _aliases(position)[2]
        matches = [facet.c.field == field, _one_of(facet.c.value, values)]
        if not started and len(values) == 1:
            source, order = facet.join(records, facet.c.record_id == records.c.id), facet.c.record_id
            conditions += [*matches, facet.c.number == spans.c.number]
        else:
            conditions.append(
                exists().where(*matches, facet.c.record_id == records.c.id, facet.c.number == spans.c.number)
            )
            if not started:
                first = _aliases(-1)[2]
                holders = select(first.c.record_id).where(first.c.field == field, first.c.value.in_(values))
                conditions.append(records.c.id.in_(holders))
        started = True

    if query.folders is not None:
        conditions.append(_one_of(records.c.folder_id, query.folders))
        started = True
    # An expression cannot use the index on kind, which a planner would prefer to a far better start.
    conditions.append(_one_of(records.c.kind.concat("") if started else records.c.kind, kinds))
    if query.labels is not None:
        conditions.append(_one_of(records.c.label, query.labels))
    if query.scope is not None:
        conditions.append(records.c.scope == query.scope)
    if with_data:
        conditions += [versions.c.record_id == records.c.id, versions.c.number == spans.c.number]
    return select(*columns).select_from(source).where(*conditions), order


def _link_holds(link: FromClause, link_span: FromClause, query: Query) -> ColumnElement[bool]:
    if query.validity == "valid":
        return in_time(link_span, query)
    return and_(_believed(link_span, query), *([] if query.deleted else [link.c.deleted_at.is_(None)]))


_ALIASES: dict[int, tuple[FromClause, FromClause, FromClause]] = {}


def _aliases(position: int) -> tuple[FromClause, FromClause, FromClause]:
    """A link, its span and a facet for each condition. Making an alias costs more than running most queries."""
    if position not in _ALIASES:
        _ALIASES[position] = (records.alias(), spans.alias(), facets.alias())
    return _ALIASES[position]
