"""Decides whether a checkout's version of a wiki page replaces the shared one."""

from collections.abc import Iterator
from contextlib import suppress

from engrain import times
from engrain.errors import EngrainError
from engrain.mirror import formats
from engrain.mirror.folder import decode
from engrain.repo.checkout import Checkout
from engrain.repo.replica import Replica
from engrain.store.record import Json

_VERSIONS_SEARCHED = 30


def to_share(checkout: Checkout, replica: Replica, page: Json) -> Json | None:
    """The page as `mirror_push` takes it, unless that would undo someone's change.

    A version moves the shared page on if it was made from it. Where two were made side by side, the main branch
    decides. An old commit or a side branch that forked earlier therefore changes nothing.
    """
    name, checksum, shared = page["name"], formats.checksum(page), replica.pages.get(page["name"])
    if shared and shared.checksum == checksum:
        replica.seen[name] = checksum
        return None
    if checksum in replica.submitted or replica.was_erased("page", name):
        return None
    commits = checkout.git.log(f"--max-count={_VERSIONS_SEARCHED}", "--", page["path"])
    versions = _checksums(checkout, page, [commit.sha for commit in commits])
    committed = next(versions, None)
    edited = committed != checksum
    changed_at = int((checkout.root / page["path"]).stat().st_mtime) if edited else commits[0].time
    if shared:
        descends = shared.checksum in (committed, edited and replica.seen.get(name)) or shared.checksum in versions
        new, later = checksum not in shared.earlier, changed_at >= times.parse(shared.date) // times.SECOND
        if not (descends and new) and not ((descends or new) and later and checkout.git.on_main_branch):
            return None
    return page | {"date": times.iso(changed_at * times.SECOND), "replaces": shared.checksum if shared else ""}


def _checksums(checkout: Checkout, page: Json, shas: list[str]) -> Iterator[str]:
    for sha in shas:
        checksum = ""
        with suppress(EngrainError):
            text = decode(checkout.git.show(sha, page["path"]) or b"")
            checksum = formats.checksum(formats.parse_page(text, page["name"]))
        yield checksum
