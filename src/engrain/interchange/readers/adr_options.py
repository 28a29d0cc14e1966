"""Finds, in a decision record, the options that were not chosen and the reasons against them."""

import re
from dataclasses import dataclass

from engrain import words
from engrain.interchange.readers.outline import Section, inside, plain
from engrain.text import shorten

_MAX_OPTIONS = 50
_MAX_SECTIONS = 200
_NUMBERING = r"(?:\d+(?:\.\d+)*[.)]? )?"
_CANDIDATES = re.compile(
    rf"{_NUMBERING}(?:(?:considered|possible|evaluated|the) )?(?:options|solutions|approaches)"
    r"(?: considered| evaluated)?:?"
)
_ALTERNATIVES = re.compile(
    rf"{_NUMBERING}(?:(?:(?:considered|rejected|other|discarded) )?alternatives?(?: options| solutions| approaches)?"
    r"|(?:rejected|other|discarded) (?:options|approaches))(?: (?:we )?(?:considered|rejected|evaluated).{0,30})?:?"
    r"|options (?:rejected|not chosen)"
)
_ASSESSMENT = re.compile(rf"{_NUMBERING}pros (?:and|&|/) cons\b.*")
_LABEL = re.compile(
    r"(?:(?:option|alternative|approach) #?(\d{1,2}|[a-z])\b|(\d{1,2}|[a-z])(?=[.):] ))[\s.):–—-]*", re.I
)
_MENTION = re.compile(r"\b(?:option|alternative|approach) #?(\d{1,2}|[a-z])\b", re.IGNORECASE)
_CHOSEN = re.compile(
    r"(?:chosen|selected) (?:options?|alternative|solution)s?[\s:–—-]{0,6}(?:is |was )?(.{1,600})", re.I
)
_MARKED = re.compile(r"[(\[–—-] ?(?:chosen|selected|accepted|adopted|preferred|recommended)\W{0,3}$|✅", re.IGNORECASE)
_VERDICT = re.compile(r"[(\[–—-] ?(?:rejected|discarded|not chosen)\W{0,3}$|❌", re.IGNORECASE)
_AGAINST = re.compile(
    r"(?:bad|cons?|negative|drawbacks?|disadvantages?|(?:why |reason )?rejected|why not(?: chosen)?)\b|[❌👎]", re.I
)
_FOR = re.compile(r"(?:good|pros?|neutral|positive|advantages?|benefits?|description)\b|[✅👍]", re.IGNORECASE)
_NAME_END = re.compile(r"(?:[:.] | [–—-] |, (?=because|but|which))")
_COMMON = frozenset(words.terms("a an the to of and or for in on with as use using we will option"))


@dataclass(slots=True)
class _Option:
    label: str
    name: str
    said: str
    marked: bool
    may_be_chosen: bool


def rejected_options(sections: list[Section], decision: str) -> list[dict[str, str]] | None:
    """None if there are options, but the record does not show which of them was chosen."""
    options: list[_Option] = []
    sections = sections[:_MAX_SECTIONS]
    for section in sections:
        heading = section.heading.lower()
        if (alternatives := _ALTERNATIVES.fullmatch(heading)) or _CANDIDATES.fullmatch(heading):
            options += _listed(sections, section, may_be_chosen=not alternatives)
    del options[_MAX_OPTIONS:]
    for section in sections:
        if _ASSESSMENT.fullmatch(section.heading.lower()):
            _add_assessments(options, _listed(sections, section, may_be_chosen=True))
    chosen = _chosen(options, decision)
    if not chosen and any(option.may_be_chosen for option in options):
        return None
    fallback = f"Not chosen. The decision was: {shorten(chosen[0].name if chosen else plain(decision[:2000]), 300)}"
    return [
        {"option": shorten(option.name, 500), "reason": shorten(_against(option.said), 2000) or fallback}
        for option in options
        if not any(option is one for one in chosen)
    ]


def _listed(sections: list[Section], section: Section, may_be_chosen: bool) -> list[_Option]:
    """Options are subsections, else the items of a list, the rows of a table, or paragraphs that start in bold."""
    below = list(inside(sections, section))
    tops = [one for one in below if one.level == min(other.level for other in below)]
    found = [
        (top.heading, "\n".join([top.text, *(f"{one.heading}:\n{one.text}" for one in inside(below, top))]))
        for top in tops
        if not (_AGAINST.match(top.heading) or _FOR.match(top.heading) or _ASSESSMENT.fullmatch(top.heading.lower()))
    ]
    bold = False
    for block in () if found else section.blocks:
        if block.type == "paragraph" and block.text.startswith("**") and not _is_verdict(plain(block.text)):
            found.append(_name_and_rest(block.text))
            bold = True
        elif bold:
            found[-1] = (found[-1][0], f"{found[-1][1]}\n{block.text}")
        elif block.type == "table":
            head, _, *rows = ([cell.strip() for cell in row.strip(" |").split("|")] for row in block.text.split("\n"))
            found += [(row[0], "\n".join(map(": ".join, zip(head[1:], row[1:], strict=False)))) for row in rows]
        else:
            found += [_name_and_rest(text) for _, text in block.items]
    options = []
    for position, (title, said) in enumerate(found[:_MAX_OPTIONS], 1):
        name = plain(title[:2000])
        label = _LABEL.match(name)
        bare = _VERDICT.sub("", _MARKED.sub("", name[label.end() :] if label else name)).strip(" .:") or name
        marked = bool(_MARKED.search(name) or _MARKED.search(plain(said.partition("\n")[0][:2000])))
        if any(character.isalnum() for character in bare) and bare.lower() not in ("none", "n/a"):
            options.append(
                _Option((label[1] or label[2]).lower() if label else str(position), bare, said, marked, may_be_chosen)
            )
    return options


def _is_verdict(text: str) -> bool:
    return bool(_AGAINST.match(text) or _FOR.match(text))


def _name_and_rest(text: str) -> tuple[str, str]:
    bold = re.match(r"\*\*([^*]{1,300})\*\*", text)
    if bold and not _LABEL.fullmatch(plain(bold[1])):
        return bold[1], text[bold.end() :].lstrip(" :–—-")
    first, *rest = re.split(r"\n(?=\s*(?:[-*+] |\n))", text, maxsplit=1)
    line = plain(first[:2000])
    end = _NAME_END.search(line, label.end() if (label := _LABEL.match(line)) else 0)
    return (line[: end.start()], "\n".join([line[end.end() :], *rest])) if end else (line, "".join(rest))


def _add_assessments(options: list[_Option], assessed: list[_Option]) -> None:
    if not options:
        options += assessed
        return
    for position, one in enumerate(assessed):
        closest = max(options, key=lambda option: _likeness(option.name, one.name))
        if _likeness(closest.name, one.name) < 0.5:
            if len(options) != len(assessed):
                continue
            closest = options[position]
        closest.said, closest.marked = f"{closest.said}\n{one.said}", closest.marked or one.marked


def _chosen(options: list[_Option], decision: str) -> list[_Option]:
    if marked := [option for option in options if option.marked]:
        return marked
    text = plain(decision[:5000])
    stated = _CHOSEN.search(text)
    choice = re.split(r",? (?:because|since|as it)\b|\. ", stated[1] if stated else text, maxsplit=1)[0]
    labels = {label.lower() for label in _MENTION.findall(choice)}
    if stated and (bare := re.match(r"(\d{1,2}|[A-Z])(?:$|[.):\"]| [–—-])", choice)):
        labels.add(bare[1].lower())
    lettered = {chr(ord("a") + position): option for position, option in enumerate(options)}
    if named := [one for one in options if one.label in labels] or [lettered[one] for one in labels & set(lettered)]:
        return named
    candidates = [option for option in options if stated or option.may_be_chosen]
    quoted = re.findall(r'["“]([^"“”]+)["”]', choice)
    for wanted in (quoted, [choice], [text[:600]]):
        best = [max(candidates, key=lambda option: _likeness(option.name, one)) for one in wanted if candidates]
        enough = [
            one for one, name in zip(best, wanted, strict=False) if _likeness(one.name, name) >= _enough(one, stated)
        ]
        if enough:
            return enough
    return candidates if len(candidates) == 1 and candidates[0].may_be_chosen else []


def _enough(option: _Option, stated: object) -> float:
    """A list of alternatives seldom holds the choice, so only a close match is taken out of one."""
    return 0.8 if not option.may_be_chosen else 0.15 if stated else 0.3


def _likeness(name: str, text: str) -> float:
    """The mean of how much of each is in the other."""
    one, other = (set(words.terms(part)) - _COMMON or {part.lower()} for part in (name, text))
    return (len(one & other) / len(one) + len(one & other) / len(other)) / 2


def _against(said: str) -> str:
    """The points against an option, or where none is marked so, all that is said about it."""
    points = [
        plain(point) for point in re.split(r"\n\s*(?:[-*+] |\n|(?=\W{0,2}\w[\w ]{1,20}\W{0,2}:))", f"\n{said[:20_000]}")
    ]
    against, listing = [], False
    for point in filter(None, (point.lstrip("-+ ") for point in points)):
        if verdict := _AGAINST.match(point):
            rest = re.sub(r"^\W*(?:because\b\W*)?", "", point[verdict.end() :])
            against.append(rest)
            listing = not rest
        elif _FOR.match(point):
            listing = False
        elif listing:
            against.append(point)
    return "; ".join(point.rstrip(".") for point in against if point) or plain(said[:20_000]).lstrip("-+ ")
