"""Brings a checkout and the store into step. Only `cache/` is written, so git sees no change."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from engrain import times
from engrain.catalogue.dispatch import Dispatcher, LocalBackend
from engrain.errors import EngrainError, Forbidden, NotFound, Unavailable
from engrain.mirror import formats
from engrain.mirror.contents import STATE, listing, read_state, signature
from engrain.mirror.folder import CACHE
from engrain.repo import known_checkouts, page_sync
from engrain.repo.checkout import Checkout
from engrain.repo.exchange import BATCH
from engrain.repo.replica import Replica
from engrain.store.record import Json

_BYTES_PER_PUSH = 400_000
_LOCK_SECONDS = 30
_AFTER_REFRESH: list[Callable[[Checkout], None]] = []


@dataclass
class Synced:
    pulled: int = 0
    pushed: Counter[str] = field(default_factory=Counter)
    """How many of the checkout's files had each outcome."""
    problems: list[Json] = field(default_factory=list)


def after_refresh(listener: Callable[[Checkout], None]) -> Callable[[Checkout], None]:
    """Run `listener(checkout)` whenever the mirror has changed, to remake what is derived from it."""
    _AFTER_REFRESH.append(listener)
    return listener


def refreshed(dispatcher: Dispatcher) -> Checkout:
    """The caller's checkout, in step with the store if that can be reached. Its files answer either way."""
    checkout = Checkout(dispatcher)
    try_refresh(checkout)
    return checkout


def try_refresh(checkout: Checkout, *, embed: bool = False, push: bool = True) -> Synced:
    """Costs one small query where nothing has changed. A failure is noted in `degraded` and for the hooks."""
    key = checkout.key
    state = read_state(checkout.folder)
    try:
        if _looks(checkout).items() <= state.items() and "error" not in state:
            reply = checkout.dispatcher.run("mirror_pull", repository=key, cursor=state.get("cursor"))
            if reply["cursor"] == state.get("cursor") and not reply["reset"] and is_mirror_of(checkout, state):
                return Synced()
        return refresh(checkout, embed=embed, push=push)
    except EngrainError as error:
        checkout.degraded = f"Answered from this checkout's files alone. {error.message}"
        if not isinstance(error, Forbidden):
            with suppress(EngrainError):
                checkout.folder.write(STATE, json.dumps(state | {"error": error.message}))
        return Synced()


def _looks(checkout: Checkout) -> dict[str, str]:
    return {"listing": listing(checkout.folder), "signature": signature(checkout.folder)}


def is_mirror_of(checkout: Checkout, state: Json) -> bool:
    return state.get("store") == known_checkouts.store_name(checkout.dispatcher)


def refresh(checkout: Checkout, *, embed: bool = False, push: bool = True, submitted: str | None = None) -> Synced:
    """`submitted` names an item that the caller has just sent for review."""
    with _locked(checkout):
        # Taken before the files are read, so that a file which arrives meanwhile is noticed next time.
        state = _looks(checkout) if push else read_state(checkout.folder)
        checkout.contents(again=True)
        replica = Replica.load(checkout)
        synced = Synced(replica.pull(checkout))
        replica.submitted.update([submitted] if submitted else [])
        if push and _push(checkout, replica, synced, embed) | _apply_erasures(checkout, replica):
            replica.pull(checkout)
        replica.save(checkout)
        state |= {"cursor": replica.cursor, "store": known_checkouts.store_name(checkout.dispatcher)}
        state.pop("error", None)
        checkout.folder.write(STATE, json.dumps(state | {"synced_at": times.iso(times.wall_clock())}))
    known_checkouts.remember(checkout.dispatcher, checkout.folder)
    for listener in _AFTER_REFRESH:
        listener(checkout)
    return synced


def unshared(checkout: Checkout, replica: Replica) -> list[Json]:
    """The checkout's entries and confirmations that the store does not hold as approved."""
    contents = checkout.contents()
    items = [*contents.entries.values(), *(one for ones in contents.confirmations.values() for one in ones)]
    return [
        item
        for item in items
        if not item["cached"]
        and item["slug"] not in replica.log
        and not replica.was_erased("entry", item["target"] or item["slug"])
    ]


def send(checkout: Checkout, items: list[Json], *, embed: bool) -> list[Json]:
    """Each item's `status` in the store. `local` means that the caller's level lets it live in git alone."""
    about = {"repository": checkout.key, "name": checkout.config["name"], "embed": embed}
    results: list[Json] = []
    try:
        for batch in in_batches(items):
            results += checkout.dispatcher.run("mirror_push", items=batch, **about)["results"]
    except Forbidden:
        results += [{"status": "local"}] * (len(items) - len(results))
    return results


def in_batches(items: list[Json]) -> Iterator[list[Json]]:
    """Each fits in one request. No items make one empty batch."""
    batch: list[Json] = []
    size = 0
    for item in items:
        weight = len(json.dumps(item))
        if batch and (len(batch) == BATCH or size + weight > _BYTES_PER_PUSH):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += weight
    yield batch


def _push(checkout: Checkout, replica: Replica, synced: Synced, embed: bool) -> bool:
    items = [item for item in unshared(checkout, replica) if item["slug"] not in replica.submitted]
    pages = (page for page in checkout.contents().pages.values() if not page["cached"])
    items += filter(None, [page_sync.to_share(checkout, replica, page) for page in pages])
    if not items:
        return False
    for item, result in zip(items, send(checkout, items, embed=embed), strict=True):
        synced.pushed[result["status"]] += 1
        if result["status"] == "refused":
            synced.problems.append({"path": item["path"], "problem": result["problem"]})
        elif result["status"] == "pending_review":
            replica.submitted.add(item.get("slug") or formats.checksum(item))
        elif result["status"] == "saved" and "name" in item:
            replica.seen[item["name"]] = formats.checksum(item)
    return True


def _apply_erasures(checkout: Checkout, replica: Replica) -> bool:
    """An erasure that came through git is carried out in one's own store. On a server, only an admin's call is."""
    if not isinstance(checkout.dispatcher.backend, LocalBackend):
        return False
    doomed = [slug for slug in replica.log if checkout.contents().is_erased(slug)]
    for slug in doomed:
        with suppress(Forbidden, NotFound):
            checkout.dispatcher.run("entry_erase", slug=slug, project=checkout.key)
    return bool(doomed)


@contextmanager
def _locked(checkout: Checkout) -> Iterator[None]:
    from filelock import FileLock

    checkout.folder.make_cache()
    lock = FileLock(checkout.folder.path(f"{CACHE}/sync.lock"), timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except OSError as error:
        raise Unavailable(f"Cannot lock the mirror: {error}. Try again, or delete .engrain/cache.") from None
    try:
        yield
    finally:
        lock.release()
