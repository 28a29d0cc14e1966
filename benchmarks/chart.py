"""Draws docs/images/peer.svg from the table in docs/benchmarks.md, so that the two cannot disagree."""

from html import escape
from itertools import dropwhile, takewhile
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH, LEFT, LONGEST, ROW = 760, 290, 390, 46
COLOURS = {"Engrain": "#1f7a66", "Forgetful 0.6.0": "#a9b1b8"}


def rows():
    lines = (DOCS / "benchmarks.md").read_text(encoding="utf-8").splitlines()
    table = list(takewhile(bool, dropwhile(lambda line: not line.startswith("| Median | Engrain"), lines)))
    return [[cell.strip() for cell in line.split("|")[1:4]] for line in table[2:]]


def shapes(table):
    for place, (name, colour) in enumerate(COLOURS.items()):
        yield f'<rect x="{LEFT + place * 100}" y="18" width="12" height="12" rx="2" fill="{colour}"/>'
        yield f'<text x="{LEFT + place * 100 + 18}" y="29">{name}</text>'
    yield '<text x="20" y="29" font-weight="600">Medians; shorter is better</text>'
    for number, (label, *figures) in enumerate(table):
        top, values = 50 + number * ROW, [float(figure.replace(",", "")) for figure in figures]
        yield f'<text x="20" y="{top + 20}">{escape(label)}</text>'
        for place, (value, figure, colour) in enumerate(zip(values, figures, COLOURS.values(), strict=True)):
            length, y = round(LONGEST * value / max(values)), top + place * 16
            yield f'<rect x="{LEFT}" y="{y}" width="{length}" height="14" rx="2" fill="{colour}"/>'
            yield f'<text x="{LEFT + length + 6}" y="{y + 12}">{figure}</text>'


def main():
    table = rows()
    frame = f'viewBox="0 0 {WIDTH} {56 + len(table) * ROW}" font-family="sans-serif" font-size="13" fill="#22282d"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>',
        '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
    ]
    (DOCS / "images" / "peer.svg").write_text("\n".join([*parts, *shapes(table), "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main()
