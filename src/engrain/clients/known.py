"""The six clients: how to tell that one is in use, and what it needs in which file."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engrain import bundled
from engrain.clients import ClientName
from engrain.clients.edits import Edit, Merge, WholeFile

_SERVER = {"command": "engrain", "args": ["mcp"]}
_TIMEOUT_SECONDS = 10
# Codex gives a server only the variables that are named, and ours must open the same store as the command line.
_FORWARDED = ["ENGRAIN_DB", "ENGRAIN_CONFIG", "ENGRAIN_TOKEN", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]


@dataclass(frozen=True)
class Client:
    title: str
    programs: tuple[str, ...]
    traces: tuple[str, ...]
    """Files in a repository which show that someone uses it there."""
    home: Callable[[], Path]
    """Its folder of user settings."""
    edits: Callable[[Path, bool], Iterator[Edit]]
    """Given the repository's root or `home`, and whether it is the latter. Paths are relative to that, or absolute."""
    trust: str
    """What the user must do before the client accepts the new settings."""

    def detected(self, root: Path | None) -> bool:
        in_repository = root is not None and any((root / trace).exists() for trace in self.traces)
        return in_repository or self.home().is_dir() or any(map(shutil.which, self.programs))


def _posix(event: str, client: str, otherwise: str = "true") -> str:
    """Silent and successful where Engrain is not installed. Codex approves a hook by its hash: keep this stable."""
    return f"engrain hook {event} --client {client} 2>/dev/null || {otherwise}"


def _powershell(event: str, client: str) -> str:
    return f"engrain hook {event} --client {client}; exit 0"  # which `sh` can run too


def _for_this_system(event: str, client: str, otherwise: str = "true") -> str:
    return _powershell(event, client) if os.name == "nt" else _posix(event, client, otherwise)


def _group(command: str, matcher: str | None = None, **more: Any) -> dict[str, Any]:
    handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS, **more}
    return {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}


def claude_hooks(client: str = "claude") -> dict[str, dict[str, Any]]:
    return {
        "SessionStart": _group(_posix("session-start", client)),
        "SubagentStart": _group(_posix("session-start", client)),
        "UserPromptSubmit": _group(_posix("prompt", client)),
        "PreToolUse": _group(_posix("file", client), "Read|Edit|Write|NotebookEdit"),
    }


CLAUDE_SERVER = {"type": "stdio", **_SERVER, "alwaysLoad": True}


def _skills(folder: str | Path) -> Iterator[Edit]:
    for skill in bundled.skills().values():
        yield WholeFile(f"{folder}/{skill.name}/SKILL.md", skill.text)


def _shared_skills(user: bool) -> Iterator[Edit]:
    return _skills(Path.home() / ".agents/skills" if user else ".agents/skills")


def _commands(placeholder: str) -> Iterator[tuple[bundled.Skill, str]]:
    """For clients in which a skill is not a command by itself."""
    for skill in bundled.skills().values():
        if skill.argument:
            yield skill, f"Load the `{skill.name}` skill and follow it. Its argument, if any: {placeholder}"


def _claude(base: Path, user: bool) -> Iterator[Edit]:
    folder = "." if user else ".claude"
    servers = ".claude.json" if os.environ.get("CLAUDE_CONFIG_DIR") else str(Path.home() / ".claude.json")
    yield Merge(servers if user else ".mcp.json", ("mcpServers", CLAUDE_SERVER))
    yield Merge(f"{folder}/settings.json", hooks=claude_hooks())
    yield from _skills(f"{folder}/skills")


def _codex(base: Path, user: bool) -> Iterator[Edit]:
    def group(event: str, matcher: str | None = None) -> dict[str, Any]:
        return _group(_posix(event, "codex"), matcher, commandWindows=_powershell(event, "codex"))

    folder = "." if user else ".codex"
    hooks = {
        "SessionStart": group("session-start"),
        "SubagentStart": group("session-start"),
        "UserPromptSubmit": group("prompt"),
        "PreToolUse": group("file", "Bash|apply_patch|Edit|Write"),
    }
    yield Merge(f"{folder}/config.toml", ("mcp_servers", {**_SERVER, "env_vars": _FORWARDED}))
    yield Merge(f"{folder}/hooks.json", hooks=hooks)
    yield from _shared_skills(user)


def _gemini(base: Path, user: bool) -> Iterator[Edit]:
    def group(event: str, matcher: str | None = None) -> dict[str, Any]:
        command = _for_this_system(event, "gemini")
        return _group(command, matcher, name=f"engrain-{event}", timeout=_TIMEOUT_SECONDS * 1000)

    folder = "." if user else ".gemini"
    hooks = {
        "SessionStart": group("session-start"),
        "BeforeAgent": group("prompt"),
        "AfterTool": group("file", "read_file|write_file|replace"),
    }
    yield Merge(f"{folder}/settings.json", ("mcpServers", _SERVER), hooks)
    yield from _shared_skills(user)
    for skill, prompt in _commands("{{args}}"):
        text = f"description = {json.dumps(skill.description)}\nprompt = {json.dumps(prompt)}\n"
        yield WholeFile(f"{folder}/commands/{skill.name}.toml", text)


def _copilot(base: Path, user: bool) -> Iterator[Edit]:
    def handler(event: str, **more: str) -> dict[str, Any]:
        commands = {"bash": _posix(event, "copilot"), "powershell": _powershell(event, "copilot")}
        return {"type": "command", **more, **commands, "timeoutSec": _TIMEOUT_SECONDS}

    hooks = {
        "sessionStart": handler("session-start"),
        "subagentStart": handler("session-start"),
        "userPromptTransformed": handler("prompt"),
        "postToolUse": handler("file", matcher="view|edit|create|apply_patch"),
    }
    server = {"type": "local", **_SERVER, "tools": ["*"], "deferTools": "never"}
    yield Merge("mcp-config.json" if user else ".github/mcp.json", ("mcpServers", server))
    yield Merge(f"{'.' if user else '.github'}/hooks/engrain.json", hooks=hooks, required={"version": 1})
    yield from _shared_skills(user)


def _opencode(base: Path, user: bool) -> Iterator[Edit]:
    folder = "." if user else ".opencode"
    settings = "opencode.jsonc" if (base / "opencode.jsonc").exists() else "opencode.json"
    yield Merge(settings, ("mcp", {"type": "local", "command": ["engrain", "mcp"], "enabled": True}))
    plugin = Path(__file__).with_name("opencode.js").read_text(encoding="utf-8")
    yield WholeFile(f"{folder}/plugins/engrain.js", plugin)
    yield from _shared_skills(user)
    for skill, prompt in _commands("$ARGUMENTS"):
        text = f"---\ndescription: {skill.description}\n---\n\n{prompt}\n"
        yield WholeFile(f"{folder}/commands/{skill.name}.md", text)


def _cursor(base: Path, user: bool) -> Iterator[Edit]:
    def handler(event: str, **more: str) -> dict[str, Any]:
        return {"command": _for_this_system(event, "cursor", "echo {}"), **more, "timeout": _TIMEOUT_SECONDS}

    folder = "." if user else ".cursor"
    hooks = {
        "sessionStart": handler("session-start"),
        "beforeSubmitPrompt": handler("prompt"),
        "postToolUse": handler("file", matcher="Read|Write"),
    }
    yield Merge(f"{folder}/mcp.json", ("mcpServers", _SERVER))
    yield Merge(f"{folder}/hooks.json", hooks=hooks, required={"version": 1})
    yield from _shared_skills(user)
    for skill, prompt in _commands("the rest of this message."):
        yield WholeFile(f"{folder}/commands/{skill.name}.md", prompt + "\n")


def _folder(default: str, variable: str = "", inside: str = "") -> Callable[[], Path]:
    return lambda: Path(os.environ.get(variable) or Path.home() / default) / inside


CLIENTS: dict[ClientName, Client] = {
    "claude": Client(
        "Claude Code",
        ("claude",),
        (".claude", "CLAUDE.md"),
        _folder(".claude", "CLAUDE_CONFIG_DIR"),
        _claude,
        "Start it here, trust the folder, and approve the engrain server when asked (or in /mcp).",
    ),
    "codex": Client(
        "Codex",
        ("codex",),
        (".codex",),
        _folder(".codex", "CODEX_HOME"),
        _codex,
        "Trust the project, then approve each engrain hook in /hooks. Until then Codex skips them.",
    ),
    "gemini": Client(
        "Gemini CLI",
        ("gemini",),
        (".gemini", "GEMINI.md"),
        _folder(".gemini"),
        _gemini,
        "Trust the folder when asked. In an untrusted folder it ignores these settings and starts no MCP server.",
    ),
    "copilot": Client(
        "Copilot CLI",
        ("copilot",),
        (".github/copilot-instructions.md", ".github/hooks", ".github/mcp.json"),
        _folder(".copilot", "COPILOT_HOME"),
        _copilot,
        "Trust the folder. Start it with --allow-all-mcp-server-instructions to let Engrain's reach the model.",
    ),
    "opencode": Client(
        "OpenCode",
        ("opencode",),
        (".opencode", "opencode.json", "opencode.jsonc"),
        _folder(".config", "XDG_CONFIG_HOME", "opencode"),
        _opencode,
        "Restart it. It has no trust step, and loads the plugin by itself.",
    ),
    "cursor": Client(
        "Cursor",
        ("cursor", "cursor-agent"),
        (".cursor", ".cursorrules"),
        _folder(".cursor"),
        _cursor,
        "Trust the workspace, then enable the engrain server in its MCP settings.",
    ),
}
