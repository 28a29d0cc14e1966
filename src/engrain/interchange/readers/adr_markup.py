"""Rewrites the headings and fields of AsciiDoc and reStructuredText, which is enough to read a record as Markdown."""

import re

_ASCIIDOC = (".adoc", ".asciidoc")
SUFFIXES = (*_ASCIIDOC, ".rst")
_FIELD = re.compile(r"^:(?:rev)?(?=(?:status|date|deciders|authors?):)", re.IGNORECASE | re.MULTILINE)
_ASCIIDOC_HEADING = re.compile(r"^={1,6}(?= \S)", re.MULTILINE)
_ASCIIDOC_LINK = re.compile(r"\b(?:link|xref):([^\s\[]{1,500})\[([^\]\n]{0,300})\]")
_RULE = r"""(?:={3,}|-{3,}|~{3,}|\^{3,}|\*{3,}|#{3,}|\+{3,}|"{3,}) *"""
_RST_HEADING = re.compile(rf"^(?P<over>{_RULE}\n)?(?P<title>.*\n)(?P<under>{_RULE})$", re.MULTILINE)


def as_markdown(text: str, suffix: str) -> str:
    if suffix not in SUFFIXES:
        return text
    text = _FIELD.sub("", text)
    if suffix in _ASCIIDOC:
        return _ASCIIDOC_HEADING.sub(lambda marks: "#" * len(marks[0]), _ASCIIDOC_LINK.sub(r"[\2](\1)", text))
    levels: dict[tuple[bool, str], int] = {}  # each style of rule is a level, in the order of first use

    def heading(found: re.Match[str]) -> str:
        if not found["title"].strip():
            return found[0]
        level = levels.setdefault((bool(found["over"]), found["under"][0]), len(levels) + 1)
        return f"{'#' * min(level, 6)} {found['title'].strip()}"

    return _RST_HEADING.sub(heading, text)
