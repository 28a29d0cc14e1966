"""Imports and exports in this process, with what a test needs to look at the result."""

import json
from contextlib import closing, contextmanager
from pathlib import Path

from engrain import Engrain
from engrain.connect import open_dispatcher
from engrain.interchange import destination, formats
from engrain.interchange.export_file import write_export
from engrain.interchange.exporting import export_lines
from engrain.interchange.importing import Report
from engrain.interchange.items import Options
from engrain.settings import Settings


@contextmanager
def dispatcher_for(location=None):
    settings = Settings.load(**({"db": location} if location else {}))
    dispatcher = open_dispatcher(settings, client="import", folder=Path.cwd())
    with closing(dispatcher.backend):
        yield dispatcher


@contextmanager
def api_for(location):
    with dispatcher_for(location) as dispatcher:
        yield Engrain(dispatcher)


def bring_in(path, asked=None, *, into=None, **options):
    """The report, as `engrain import --json` prints it."""
    path, report = Path(path), Report()
    name = formats.choose(path, asked)
    with dispatcher_for(into) as dispatcher:
        destination.import_path(dispatcher, path, name, Options(folder=Path.cwd(), **options), report)
    return {"format": name, **report.as_json()}


def exported(location=None):
    with dispatcher_for(location) as dispatcher:
        return list(export_lines(dispatcher))


def export_to(path, location=None):
    write_export(exported(location), Path(path), lambda count: None)
    return Path(path)


def stored(kind, location=None):
    """The latest data of each record of a kind, oldest record first."""
    lines = [line for line in exported(location) if line.get("kind") == kind]
    return [[step["data"] for step in line["versions"] if "data" in step][-1] for line in lines]


def edges(location=None):
    """Each link as (source, label, target), the ends by their title or name."""
    lines = exported(location)
    data = {line["id"]: line["versions"][0]["data"] for line in lines if line.get("type") == "record"}
    names = {key: one.get("title") or one.get("name") or one.get("filename") for key, one in data.items()}
    links = [line for line in lines if line.get("type") == "link"]
    return {(names[link["source"]["id"]], link["label"], names[link["target"]["id"]]) for link in links}


def left_out(report):
    return {item["where"]: item["why"] for item in report["skipped"]}


def write_files(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def write_lines(path, lines):
    Path(path).write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")
    return Path(path)


def fake_token():
    return "ghp_" + "aB3dE5fG7h" * 4
