"""The `briefing` operation, and keeping the hooks' files in step with the store."""

import time
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from engrain import times
from engrain.catalogue.context import Context
from engrain.catalogue.dispatch import Backend, Dispatcher, after_call, after_outage
from engrain.catalogue.operation import Operation, operation
from engrain.errors import EngrainError, Forbidden
from engrain.knowledge.memory import Memory
from engrain.knowledge.named import attached
from engrain.knowledge.project import Project
from engrain.knowledge.session import Session
from engrain.mirror import folder, personal
from engrain.mirror.briefing import opening
from engrain.mirror.indexing import line
from engrain.repo.browsing import AREA
from engrain.settings import NO_SERVER, Settings
from engrain.store.query import Query
from engrain.store.record import Json, Record
from engrain.store.tables import records, versions

STRONG_IMPORTANCE = 9
_MAX_PREFERENCES = 200
_MAX_SESSIONS = 20
_FRESH_SECONDS = 3600


@operation(AREA, on_checkout=True)
def briefing(dispatcher: Dispatcher) -> Json:
    """Call first, unless a hook gave it: the repository's wiki and decisions, user preferences, last session."""
    assert dispatcher.folder
    _copier(dispatcher).refresh(dispatcher)
    return {"briefing": opening(folder.find(dispatcher.folder))}


@operation("memories")
def profile_get(ctx: Context) -> Json:
    """Your strong preferences and your latest session summaries, which open a conversation."""
    own = records.c.owner_id == ctx.caller.user_id
    memories = Query((Memory.kind_name,))
    strong = (memories.where("strength", "strong", "Strong"), memories.where("importance", STRONG_IMPORTANCE, 10))
    with ctx.read() as db:
        found = {
            record.id: record
            for query in strong
            for record in db.find(query.where("kind", "preference"), own, limit=_MAX_PREFERENCES)
        }
        summed_up = versions.c.data.contains('"summary":')
        sessions = db.find(Query((Session.kind_name,)), own, summed_up, limit=_MAX_SESSIONS)
        named = attached(db, [*found, *(record.id for record in sessions)])

    def shown(record: Record, **fields: object) -> Json:
        projects = [one.data["name"] for one in named.get(record.id, ()) if one.kind == Project.kind_name]
        until = None if record.valid_to == times.FOREVER else times.iso(record.valid_to)
        return {"id": record.id, **fields, "projects": projects, "valid_to": until}

    preferences = sorted(found.values(), key=lambda record: (-Memory.of(record).importance, -record.id))
    sessions.sort(key=lambda record: (_day(record), record.updated_at), reverse=True)
    return {
        "preferences": [shown(record, content=record.data["content"]) for record in preferences],
        "sessions": [
            shown(record, date=_day(record), summary=record.data["summary"])
            for record in sessions
            if record.data.get("summary")
        ],
    }


def _day(session: Record) -> str:
    return times.day(times.parse(session.data["date"]))


class _Copier:
    """Copies one store's profile to where the hook of this folder looks for it."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        named = None
        with suppress(EngrainError):
            if marked := folder.find(dispatcher.folder or "."):
                named = marked.config().get("server")
        server = dispatcher.settings.server or named or NO_SERVER
        self.location = dispatcher.settings.db if server.lower() == NO_SERVER else server
        self.profile, self.outage = personal.profile(named), personal.Outage(named)
        known = self.profile.read()
        same_store = known.get("store") == personal.store_name(self.location)
        self.due = not same_store or known.get("at", 0) < time.time() - _FRESH_SECONDS
        self.copied = True
        # A store that a program opened on the side must not replace the user's own preferences.
        self.wanted = same_store
        with suppress(EngrainError):
            usual = Settings.load()
            self.wanted |= (dispatcher.settings.db, dispatcher.settings.server) == (usual.db, usual.server)

    def refresh(self, dispatcher: Dispatcher) -> None:
        if not self.wanted:
            return
        self.due = self.copied = False
        try:
            found = dispatcher.run("profile_get")
        except Forbidden:
            found = {"preferences": [], "sessions": []}
        except EngrainError as error:
            self.outage.record(line(error.message, 300), self.location)
            return
        preferences = [
            {"line": f"- {line(one['content'], 400)}{_for(one)}", "valid_to": _end(one)} for one in found["preferences"]
        ]
        sessions = [
            {
                "line": f"Last session, {one['date']}{_for(one)}: {line(one['summary'], 500)}",
                "projects": [name.casefold() for name in one["projects"]],
            }
            for one in found["sessions"]
        ]
        store = personal.store_name(self.location)
        self.copied = self.profile.write(
            {"store": store, "at": time.time(), "preferences": preferences, "sessions": sessions}
        )


def _for(item: Json) -> str:
    return f" (project {line(', '.join(item['projects']), 60)})" if item["projects"] else ""


def _end(item: Json) -> int:
    return times.parse(item["valid_to"]) if item["valid_to"] else times.FOREVER


_COPIERS: WeakKeyDictionary[Backend, _Copier] = WeakKeyDictionary()


def _copier(dispatcher: Dispatcher) -> _Copier:
    if dispatcher.backend not in _COPIERS:
        _COPIERS[dispatcher.backend] = _Copier(dispatcher)
    return _COPIERS[dispatcher.backend]


def _may_change_profile(called: Operation, arguments: Json) -> bool:
    """Errs towards yes, except for the plain saves that make up most writes."""
    if called.name != "memory_save" and not called.name.startswith("create_"):
        return called.writes or called.name == "sync"
    given = {**arguments, **(arguments.get("properties") or {})}
    important = isinstance(given.get("importance"), int | float) and given["importance"] >= STRONG_IMPORTANCE
    return important or any(given.get(name) for name in ("key", "supersedes", "strength", "summary"))


@after_call
def _keep_in_step(dispatcher: Dispatcher, called: Operation, arguments: Json, result: Any) -> None:
    copier = _copier(dispatcher)
    if called.writes and copier.wanted and copier.outage.exists():
        copier.outage.remove()
    if copier.due or _may_change_profile(called, arguments) or (copier.copied and not copier.profile.exists()):
        copier.refresh(dispatcher)


@after_outage
def _leave_warning(dispatcher: Dispatcher, error: EngrainError) -> None:
    copier = _copier(dispatcher)
    if copier.wanted:
        copier.outage.record(line(error.message, 300), copier.location)
