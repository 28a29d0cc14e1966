"""What Engrain adds to one file. Each edit can apply itself to a text, and take itself out again."""

import copy
import json
import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from engrain.clients import jsonc

SERVER_NAME = "engrain"
_OUR_HOOK = re.compile(r"\bengrain(?:\.exe)?[\"']? hook ")
Settings = dict[str, Any]


@dataclass(frozen=True)
class WholeFile:
    """A file that is ours alone, such as a skill."""

    path: str
    text: str

    def apply(self, text: str | None) -> str:
        return self.text if text is None else text

    def remove(self, text: str) -> str | None:
        return None if text == self.text else text


@dataclass(frozen=True)
class Merge:
    """Our entries in a JSON or TOML file that the user shares. An entry that is already there stays as it is."""

    path: str
    server: tuple[str, dict[str, Any]] | None = None
    """The table that lists MCP servers, and our entry in it."""
    hooks: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Our entry in each event's list."""
    required: dict[str, Any] = field(default_factory=dict)
    """Top-level values that the file must have."""

    def apply(self, text: str | None) -> str:
        """Raises ValueError for settings that are malformed."""
        text, settings = self._read(text)
        for name, value in self.required.items():
            settings.setdefault(name, value)
        if self.server:
            table, entry = self.server
            servers = settings[table] = _part(settings, table, dict)
            servers.setdefault(SERVER_NAME, entry)
        for event, entry in self.hooks.items():
            hooks = settings["hooks"] = _part(settings, "hooks", dict)
            entries = _part(hooks, event, list)
            if not any(map(_is_ours, entries)):
                hooks[event] = [*entries, entry]
        return self._write(text, settings)

    def remove(self, text: str) -> str | None:
        """None if nothing else is left in the file."""
        source, settings = self._read(text)
        before = copy.deepcopy(settings)
        if self.server and SERVER_NAME in _part(settings, self.server[0], dict):
            del settings[self.server[0]][SERVER_NAME]
            _drop_if_empty(settings, self.server[0])
        for event in self.hooks:
            entries = _part(_part(settings, "hooks", dict), event, list)
            if any(map(_is_ours, entries)):
                settings["hooks"][event] = _without_ours(entries)
                _drop_if_empty(settings["hooks"], event)
                _drop_if_empty(settings, "hooks")
        if settings == before:
            return text
        edited = self._write(source, settings)
        return None if settings == self.required and not re.search(r"//|/\*|#", edited) else edited

    def _read(self, text: str | None) -> tuple[str, Settings]:
        if self.path.endswith(".toml"):
            return text or "", tomllib.loads(text or "")
        text = text if text and text.strip() else "{}\n"
        settings = jsonc.loads(text)
        if not isinstance(settings, dict):
            raise ValueError("it does not hold a JSON object")
        return text, settings

    def _write(self, text: str, settings: Settings) -> str:
        if self.server and self.path.endswith(".toml"):
            edited = _set_toml_server(text, self.server[0], settings.get(self.server[0], {}).get(SERVER_NAME))
        else:
            edited = jsonc.patch(text, settings)
        if _filled(self._read(edited)[1]) != _filled(settings):
            raise ValueError("it is laid out in a way that cannot be edited safely")
        return edited


Edit = WholeFile | Merge


def _set_toml_server(text: str, table: str, entry: Settings | None) -> str:
    document: Any = tomlkit.parse(text)
    if entry is None:
        del document[table][SERVER_NAME]
    elif SERVER_NAME in document.get(table, ()):
        return text
    elif isinstance(document.get(table), InlineTable):
        document[table][SERVER_NAME] = entry
    else:  # at the end, since among dotted keys tomlkit would put it where it swallows the keys after it
        return (text.removesuffix("\n") + "\n\n" if text else "") + tomlkit.dumps({table: {SERVER_NAME: entry}})
    return tomlkit.dumps(document)


def _filled(settings: Settings) -> Settings:
    return {name: value for name, value in settings.items() if value != {}}


def _part(settings: Settings, name: str, expected: type) -> Any:
    value = settings.get(name)
    if value is None:
        return expected()
    if not isinstance(value, expected):
        raise ValueError(f"`{name}` should be {'a list' if expected is list else 'a table of names'}")
    return value


def _drop_if_empty(settings: Settings, name: str) -> None:
    if not settings[name]:
        del settings[name]


def _is_ours(entry: object) -> bool:
    return bool(_OUR_HOOK.search(json.dumps(entry).replace('\\"', '"')))


def _without_ours(entries: list[Any]) -> list[Any]:
    """A user may have put a handler of their own into our group."""
    kept = []
    for entry in entries:
        if not _is_ours(entry):
            kept.append(entry)
        elif isinstance(entry, dict) and (others := _without_ours(_part(entry, "hooks", list))):
            kept.append({**entry, "hooks": others})
    return kept
