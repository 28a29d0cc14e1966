"""The default format: one JSON object of `memory_save` arguments a line. A JSON list of them is read too."""

from collections.abc import Iterator
from pathlib import Path

from engrain.interchange import items
from engrain.interchange.items import Found, Item, Options
from engrain.interchange.readers.json_text import json_objects
from engrain.knowledge.fields import given


def read(path: Path, options: Options) -> Iterator[Found]:
    defaults = given(project=options.project)
    for found in json_objects(path):
        yield items.memory(found.where, {**defaults, **found.body}) if isinstance(found, Item) else found
