"""Starts a wiki from git and the tree, and says which pages a range of commits touches. It never writes the log."""

from collections import Counter
from dataclasses import asdict
from pathlib import PurePosixPath

from engrain.catalogue.dispatch import Dispatcher
from engrain.catalogue.operation import operation
from engrain.errors import Precondition
from engrain.knowledge.fields import given
from engrain.mirror import anchors, formats
from engrain.mirror.folder import CONFIG, NAME
from engrain.repo import syncing, wiki
from engrain.repo.browsing import AREA
from engrain.repo.checkout import Checkout
from engrain.repo.git import Change
from engrain.repo.marker import write_marker
from engrain.repo.storing import slugify
from engrain.repo.wiki import FILE_MAP, INDEX
from engrain.secrets import find_secret
from engrain.store.record import Json
from engrain.text import shorten

_MAX_AREAS = 60
_MAX_CHANGES_SHOWN = 40
_CONCEPTS_SUGGESTED = 8
_RECENT_COMMITS = 500
_CLIENT_SETTINGS = (".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".mcp.json", "opencode.json*")
_COPILOT_SETTINGS = (".github/mcp.json", ".github/hooks/engrain.json")


@operation(AREA, writes=True, needs="nothing", on_checkout=True)
def wiki_bootstrap(dispatcher: Dispatcher, sha: str | None = None) -> Json:
    """Draft the wiki's index and file map from git and the tree, and list what remains for you to write.

    Pages that exist are kept.

    Args:
        sha: The commit to describe, which becomes the baseline. By default the one checked out
    """
    checkout = syncing.refreshed(dispatcher)
    git, pages = checkout.git, checkout.contents().pages
    commit = git.resolve(sha) if sha else git.head
    listed = git.files(commit) if commit else checkout.tree.files()
    files = [path for path in listed if path.isprintable() and not find_secret(path) and not _is_wiring(path)]
    areas = _areas(files)
    history = git.log(f"--max-count={_RECENT_COMMITS}", "--name-only", commit, "--") if commit else []
    activity = Counter(path for one in history for path in one.paths)
    drafts = [_index(checkout, files, areas), _file_map(checkout, areas, activity)]
    written = [wiki.save(checkout, draft)["path"] for draft in drafts if draft["name"] not in pages]
    if commit and (sha or "baseline" not in checkout.config):
        write_marker(checkout.root, baseline=commit)
    syncing.try_refresh(checkout)
    baseline = checkout.folder.config().get("baseline")
    return {"written": written, "baseline": baseline, "to_write": _remaining(checkout, areas, activity, written)}


def _is_wiring(path: str) -> bool:
    """The settings of coding clients, most of them written by init, say nothing about what a repository is."""
    return any(anchors.covers(place, path) for place in (*_CLIENT_SETTINGS, *_COPILOT_SETTINGS))


def _areas(files: list[str]) -> dict[str, list[str]]:
    """Files by folder, opening the largest folder for as long as one holds much of the repository."""
    areas, closed = {".": files} if files else {}, set()
    while large := [area for area in areas if area not in closed and len(areas[area]) > len(files) / 3]:
        area, inner = large[0], dict[str, list[str]]()
        depth = len(PurePosixPath(area).parts) + 1
        for path in areas[area]:
            inner.setdefault("/".join(path.split("/")[:-1][:depth]) or ".", []).append(path)
        closed.add(area)
        if area == "." or len(areas) + len(inner) <= _MAX_AREAS:
            del areas[area]
            areas |= inner
    return dict(sorted(sorted(areas.items(), key=lambda pair: -len(pair[1]))[:_MAX_AREAS]))


def _index(checkout: Checkout, files: list[str], areas: dict[str, list[str]]) -> Json:
    readme = next((path for path in files if path.lower().startswith("readme") and "/" not in path), None)
    source = checkout.tree.source(readme) if readme else None
    paragraphs = "\n".join(source.lines[:200]).split("\n\n") if source else []
    opening = next((text for text in paragraphs if text.strip()[:1].isalpha() and not find_secret(text)), "")
    sorts = Counter(PurePosixPath(path).suffix for path in files if PurePosixPath(path).suffix)
    lines = [
        shorten(opening, 500),
        "",
        f"Files: {len(files):,}" + "".join(f", {n:,} `{s}`" for s, n in sorts.most_common(5)) + ".",
    ]
    lines += ["", "## Main folders", "", *(f"- `{area}/`" for area in _largest(areas) if area != ".")]
    lines += ["", f"[The file map]({FILE_MAP}.md) says where things are. The reasons are in [the log](../log/)."]
    covered = [checkout.tree.anchor({"path": readme})] if readme and source else []
    return formats.page(INDEX, checkout.config["name"], "\n".join(lines), covered)


def _file_map(checkout: Checkout, areas: dict[str, list[str]], activity: Counter[str]) -> Json:
    lines = ["| Folder | Files | Most changed |", "|---|---|---|"]
    for area, paths in areas.items():
        busiest = sorted(paths, key=lambda path: -activity[path])[:5]
        cells = (f"`{area}/`", str(len(paths)), ", ".join(f"`{path}`" for path in busiest))
        lines.append(f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |")
    covered = [{"path": area} for area in areas if checkout.tree.exists(area)]
    return formats.page(FILE_MAP, "File map", "\n".join(lines), covered)


def _largest(areas: dict[str, list[str]]) -> list[str]:
    return sorted(areas, key=lambda area: -len(areas[area]))[:_CONCEPTS_SUGGESTED]


def _remaining(
    checkout: Checkout, areas: dict[str, list[str]], activity: Counter[str], drafts: list[str]
) -> list[Json]:
    pages = checkout.contents().pages
    tasks = {
        INDEX: "Finish the draft: what the repository is for, and how to build, run and test it.",
        FILE_MAP: "Finish the draft: add one line on what each folder is for.",
        "invariants": "List the rules that must hold everywhere and that no tool enforces.",
        "gotchas": "List what surprises a newcomer: traps, quirks and misleading names.",
    }
    remaining: list[Json] = [
        {"page": name, "task": task}
        for name, task in tasks.items()
        if name not in pages or pages[name]["path"] in drafts
    ]
    for area in _largest(areas):
        if not area.startswith(".") and not any(_described(checkout, path) for path in areas[area]):
            start = sorted(areas[area], key=lambda path: -activity[path])[:5]
            task = "Write a concept page, if this holds an idea that its code does not make plain."
            remaining.append({"page": slugify(area.rpartition("/")[2]), "task": task, "covers": [area], "read": start})
    return remaining


def _described(checkout: Checkout, path: str) -> bool:
    pages = (page for name, page in checkout.contents().pages.items() if name != FILE_MAP)
    return any(anchor["path"] != "." and anchors.covers(anchor["path"], path) for p in pages for anchor in p["anchors"])


@operation(AREA, writes=True, needs="nothing", on_checkout=True)
def wiki_refresh(dispatcher: Dispatcher, sha: str | None = None, done: bool = False) -> Json:
    """List the wiki pages that commits since the baseline touch, and new areas that no page covers.

    Rewrite or confirm each page, then call again with `done`.

    Args:
        sha: The commit to review up to. By default the one checked out
        done: The review is finished: move the baseline there
    """
    checkout = syncing.refreshed(dispatcher)
    git, target = checkout.git, checkout.git.resolve(sha or "HEAD")
    if done:
        write_marker(checkout.root, baseline=target)
        syncing.try_refresh(checkout)
        return {"baseline": target, "status": "reviewed"}
    baseline = _baseline(checkout)
    changes = git.changes(baseline, target)
    touched = ((page, _touching(page, changes)) for page in checkout.contents().pages.values())
    pages = [{"name": page["name"], "title": page["title"], **_listed(found)} for page, found in touched if found]
    before = {str(parent) for path in git.files(baseline) for parent in PurePosixPath(path).parents}
    new: dict[str, list[Change]] = {}
    for change in changes:
        if change.status == "added" and not _is_wiring(change.path) and not _described(checkout, change.path):
            folders = [str(parent) for parent in reversed(PurePosixPath(change.path).parents)]
            new.setdefault(next((one for one in folders if one not in before), folders[-1]), []).append(change)
    uncovered = [{"area": area, **_listed(found)} for area, found in new.items()]
    return {"baseline": baseline, "target": target, "pages": pages, "uncovered": uncovered, **checkout.notes()}


def _baseline(checkout: Checkout) -> str:
    recorded = checkout.config.get("baseline")
    if not recorded:
        raise Precondition("The wiki has no baseline yet. Run `engrain wiki bootstrap` first.")
    if found := checkout.git.find(recorded):
        return found
    # A squash or rebase has replaced that commit. The one that recorded it holds the same work.
    for commit in checkout.git.log(f"-S{recorded}", "--max-count=1", "--", f"{NAME}/{CONFIG}"):
        if commit.sha not in checkout.git.shallow_ends:
            return commit.sha
    raise Precondition(
        "This clone lacks the wiki's baseline commit. Run `git fetch --unshallow`, "
        "or set another with `engrain wiki refresh SHA --done`."
    )


def _touching(page: Json, changes: list[Change]) -> list[Change]:
    relevant = [change for change in changes if page["name"] != FILE_MAP or change.status != "modified"]
    return [
        change
        for change in relevant
        if any(
            anchors.covers(one["path"], path)
            for one in page["anchors"]
            for path in (change.path, change.old_path or change.path)
        )
    ]


def _listed(changes: list[Change]) -> Json:
    shown = [given(asdict(change)) for change in changes[:_MAX_CHANGES_SHOWN]]
    return {"changes": shown, **({"omitted": len(changes) - len(shown)} if len(changes) > len(shown) else {})}
