"""Reads one architecture decision record, in Nygard's style or MADR's."""

import re
from dataclasses import dataclass

from engrain.errors import Invalid
from engrain.interchange.readers.adr_options import rejected_options
from engrain.interchange.readers.folders import split_front_matter
from engrain.interchange.readers.outline import Section, inside, outline, plain
from engrain.knowledge.fields import listed

_FIELD_NAMES = r"status|date|deciders|decision[ -]makers|authors?|supersedes|supercedes|replaces|super[sc]eded[ _-]by"
_FIELD = re.compile(
    rf"^[\s>|*+_-]{{0,8}}({_FIELD_NAMES})[*_ ]{{0,4}}[:|][*_ ]{{0,4}}(.*)$", re.IGNORECASE | re.MULTILINE
)
_FIELD_HEADING = re.compile(rf"(?:\d+\.? )?({_FIELD_NAMES})(?::\s*(.*))?", re.IGNORECASE)
_DECISION = re.compile(r"(?:[\d.]+ )?(?:the )?(?:decisions?(?: outcomes?| made)?|outcome|resolution|proposal):?", re.I)
_CONTEXT = re.compile(r"(?:[\d.]+ )?(?:context|considered options|consequences)\b.*", re.IGNORECASE)
_NUMBERED = re.compile(
    r"\[?(?:(?:M?ADR|decision)[ #_-]{0,3}\d{1,8}\]?[\s.:)–—-]*"
    r"|\d{1,5}(?:[.:)]| [–—-]) +|0\d{2,4} +|ADR: *)",
    re.I,
)
_RELATION = re.compile(
    r"(?P<partly>(?:part(?:ly|ially)|in part|not) )?"
    r"(?:(?P<by>(?:super[sc]eded|replaced|obsoleted)(?: on [\d-]{10}| [\d-]{10})?[ _-]by)"
    r"|super[sc]edes|replaces)\b(?P<rest>.*)",
    re.IGNORECASE,
)
_STATUS = re.compile(
    r"(part(?:ly|ially) )?"
    r"(accepted|approved|proposed|pending|draft|rejected|deprecated|super[sc]eded|replaced|obsolete)",
    re.IGNORECASE,
)
_SAME_STATUS = {"superceded": "superseded", "replaced": "superseded", "obsolete": "deprecated"}
# Some records mark their parts with a bold line, or leave out the space that makes `##` a heading.
_BOLD_HEADING = re.compile(
    r"^(?:\*\*|__)(context|decision|consequences|(?:alternatives|options)(?: considered)?|considered options)"
    r"(?::(?:\*\*|__)|(?:\*\*|__):|(?:\*\*|__)$)[ \t]*",
    re.IGNORECASE | re.MULTILINE,
)
_TIGHT_HEADING = re.compile(r"^(#{2,4})(?=[A-Z])", re.MULTILINE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?")


@dataclass(frozen=True, slots=True)
class Adr:
    title: str
    why: str
    status: str
    date: str
    author: str
    rejected: list[dict[str, str]] | None
    """None if it lists options and does not show which was chosen."""
    supersedes: list[str]
    superseded_by: list[str]
    """Both hold the text that names the other records, such as `ADR-7` or a link."""


def looks_like_adr(text: str) -> bool:
    headings = [section.heading for section in _sections(text[:50_000])]
    framed = any(map(_CONTEXT.fullmatch, headings)) or any(map(_FIELD_HEADING.fullmatch, headings))
    has_status = re.search(r"^\W{0,8}status\W{0,4}:", text[:2000], re.IGNORECASE | re.MULTILINE)
    return any(map(_DECISION.fullmatch, headings)) and bool(framed or has_status)


def parse(text: str, default_title: str) -> Adr:
    keys, body = split_front_matter(text)
    sections = _sections(body)
    top = next((section for section in sections if section.level), None)
    if top and any(known.fullmatch(top.heading) for known in (_FIELD_HEADING, _DECISION, _CONTEXT)):
        top = None
    fields = {_field_name(name): ", ".join(map(str, listed(value))) for name, value in keys.items() if value}
    parts = []
    for section in sections:
        said = section.text
        if (named := _FIELD_HEADING.fullmatch(section.heading)) and section is not top:
            fields.setdefault(_field_name(named[1]), f"{named[2] or ''}\n{said}".strip())
            if len(plain(said).split()) <= 1 or _field_name(named[1]) == "date":
                continue
        elif section is top or not section.level or section.heading.lower() in ("metadata", "meta"):
            for name, value in _FIELD.findall(said):
                fields.setdefault(_field_name(name), value.strip(" |*_\\"))
            said = _FIELD.sub(lambda found: "" if _is_stored(found) else found[0], said).strip()
        parts += [said] if section is top or not section.level else [f"{'#' * section.level} {section.heading}", said]
    why = "\n\n".join(filter(None, parts))
    if not why:
        raise Invalid("It has no text, so it gives no reason.")
    title = plain(fields.get("title") or (top.heading if top else "") or default_title)
    relations = _relations(fields, sections)
    date = plain(fields.get("date") or fields.get("created", ""))
    dated = _DATE.search(date or fields.get("status", "")[:80])
    return Adr(
        title=(title[numbered.end() :] if (numbered := _NUMBERED.match(title)) else title) or title,
        why=why,
        status="superseded" if relations[True] else _status(fields.get("status", "")),
        date=dated[0] if dated else date.partition("(")[0].strip(),
        author=plain(next((fields[name] for name in ("deciders", "decision-makers", "author") if name in fields), "")),
        rejected=rejected_options(sections, _decision(sections)),
        supersedes=relations[False],
        superseded_by=relations[True],
    )


def _sections(text: str) -> list[Section]:
    text = _TIGHT_HEADING.sub(r"\1 ", text.replace("\xa0", " "))  # wikis export spaces that end no `#` or bullet
    sections = outline(text)
    has_parts = any(_DECISION.fullmatch(section.heading) for section in sections)
    return sections if has_parts else outline(_BOLD_HEADING.sub(r"\n## \1\n\n", text))


def _field_name(name: str) -> str:
    return re.sub(r"[ _]", "-", name.lower()).replace("superc", "supers").replace("authors", "author")


def _is_stored(field: re.Match[str]) -> bool:
    """Whether the line says no more than the entry's own fields do."""
    return field[1].lower() == "date" or (field[1].lower() == "status" and len(plain(field[2]).split()) <= 1)


def _status(text: str) -> str:
    """A status section may list a history, oldest first, with what no longer holds struck out."""
    lines = [line for line in map(plain, re.sub(r"~~[^~]*~~", "", text[:2000]).split("\n")) if line]
    stated = [found for line in lines if (found := _STATUS.search(line[:40]))]
    if not stated:
        return lines[0][:60].lower().strip(" .") if lines else ""
    word = stated[-1][2].lower()
    return f"{'partly ' if stated[-1][1] else ''}{_SAME_STATUS.get(word, word)}"


def _relations(fields: dict[str, str], sections: list[Section]) -> dict[bool, list[str]]:
    """What names its successors (True) and its predecessors (False). To be replaced in part is to stay in force."""
    lines = re.sub(r"(?<=[bB]y)[:*]*\n+", " ", fields.get("status", "")[:5000]).split("\n")
    lines += [f"{name} {fields[name]}" for name in ("supersedes", "replaces", "superseded-by") if name in fields]
    for section in sections:
        whole = (line.lstrip(" >*+_-") for line in section.text.split("\n"))
        listing = section.level <= 1 or re.match(r"links|more information|related|references", section.heading, re.I)
        lines += [
            line
            for line in whole
            if (listing and _RELATION.match(line)) or re.match(r"This (?:ADR|decision) super", line)
        ]
    found: dict[bool, list[str]] = {True: [], False: []}
    for relation in filter(None, (_RELATION.search(line[:1000].replace("*", "")) for line in lines)):
        rest = re.split(r"[;|]|\. [A-Z]", re.sub(r"\[[^\]]*\]\(([^)]*)\)", r"(\1)", relation["rest"]))[0]
        in_part = relation["partly"] or re.search(r"\b(?:in part|part(?:s|ly|ially|ial)?)\b(?![-_])", rest)
        if not in_part and re.search(r"\d|\.md", rest):
            found[bool(relation["by"])].append(rest)
    return found


def _decision(sections: list[Section]) -> str:
    for section in sections:
        if _DECISION.fullmatch(section.heading):
            return "\n".join([section.text, *(f"{one.heading}\n{one.text}" for one in inside(sections, section))])
    return next((section.text for section in sections if "chosen option" in section.text.lower()), "")
