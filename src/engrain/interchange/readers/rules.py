"""Instruction files, such as CLAUDE.md, AGENTS.md and Cursor's rules. Each bullet or paragraph is one memory."""

import re
from collections.abc import Iterator
from pathlib import Path

from engrain.interchange.items import Found, LeftOut, Options, guarded
from engrain.interchange.readers import texts
from engrain.interchange.readers.folders import is_markdown, lies_in, read_note, shown, split_front_matter, walk
from engrain.interchange.readers.outline import Block, outline
from engrain.knowledge.fields import given
from engrain.store.record import Json
from engrain.text import shorten

HIDDEN_FOLDERS = (".claude", ".cursor", ".gemini", ".github", ".codex")
_NAMES = {
    *("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md"),
    *("copilot-instructions.md", ".cursorrules"),
}
_INCLUDE = re.compile(r"(?<!\S)@((?:[\w~.-]{1,100}/){0,20}[\w.-]{1,100}\.(?:md|mdc))\b")
_GLOB = re.compile(r"""(?:\{[^{}]{0,200}\}|[^,\s"'\[\]])+""")
_MAX_INCLUDE_DEPTH = 5


def is_rule_file(path: Path) -> bool:
    name, folders = path.name.lower(), "/".join(path.absolute().parts).lower()
    in_rules_folder = is_markdown(path) and ("/.claude/rules/" in folders or "/.cursor/rules/" in folders)
    return name in _NAMES or name.endswith((".mdc", ".instructions.md")) or in_rules_folder


def read(path: Path, options: Options) -> Iterator[Found]:
    seen: set[Path] = set()
    for file in walk(path, is_rule_file, HIDDEN_FOLDERS):
        yield from [file] if isinstance(file, LeftOut) else guarded(shown(path, file), _file(path, file, options, seen))


def _file(root: Path, file: Path, options: Options, seen: set[Path], depth: int = 0) -> Iterator[Found]:
    if file.resolve() in seen:  # CLAUDE.md is often a link to AGENTS.md, or includes it
        return
    seen.add(file.resolve())
    where, text = shown(root, file), read_note(file)
    keys, body = split_front_matter(text)
    globs = keys.get("globs") or keys.get("paths") or keys.get("applyto") or []
    paths = _GLOB.findall(globs) if isinstance(globs, str) else texts.tags_in(globs)
    context = [str(keys.get("description") or ""), f"Applies to {', '.join(paths)}." if paths else ""]
    shared = given(kind="preference", project=options.project, context=shorten(" ".join(context), 500) or None)
    kept = (line if _INCLUDE.sub("", line).strip(" \t-*") or "@" not in line else "" for line in body.split("\n"))
    padding = "\n" * (text.count("\n") - body.count("\n"))  # keeps the line numbers
    yield from split(where, padding + "\n".join(kept), shared, given(paths=paths or None))
    for name in dict.fromkeys(_INCLUDE.findall(body)):
        included = file.parent / name
        if depth < _MAX_INCLUDE_DEPTH and lies_in(root, included):
            yield from guarded(f"{where}, @{name}", _file(root, included, options, seen, depth + 1))
        else:
            yield LeftOut(f"{where}, @{name}", "That file is missing, or outside this folder. Import it by itself.")


def split(where: str, text: str, shared: Json, extra: Json | None = None) -> Iterator[Found]:
    """The headings above a rule are its title, since "Never" or "Testing" can be half of its meaning."""
    above: dict[int, str] = {}
    for section in outline(text):
        above = {level: heading for level, heading in above.items() if level < section.level}
        above[section.level] = section.heading
        headings = [heading for level, heading in above.items() if heading and (level > 1 or section.level == 1)]
        title = shorten(": ".join(headings), texts.MAX_TITLE)
        for line, content in _rules(section.blocks):
            arguments = given(shared, content=content, title=None if title.lower() in _NAMES else title or None)
            yield from texts.fact(f"{where}, line {line}", arguments, {**(extra or {}), "source_files": [where]})


def _rules(blocks: list[Block]) -> list[tuple[int, str]]:
    """Code, tables and numbered steps stay with the paragraph before them, and each bullet keeps its lead-in."""
    rules: list[tuple[int, str]] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        leads_in = before and before.type == "paragraph" and before.text.rstrip("*_").endswith(":")
        is_label = before and before.type == "paragraph" and re.fullmatch(r"\*\*[^*\n]+\*\*", before.text)
        if block.type == "bullet_list":
            lead = f"{rules.pop()[1]} " if leads_in or is_label else ""
            rules += [(line, lead + item) for line, item in block.items if item or lead]
        elif rules and (leads_in or is_label or block.type in ("fence", "code_block")):
            rules[-1] = (rules[-1][0], f"{rules[-1][1]}\n\n{block.text}")
        elif block.text.strip():
            rules.append((block.line, block.text))
    return rules
