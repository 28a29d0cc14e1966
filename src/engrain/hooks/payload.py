"""What each client sends to a hook, and the shape in which it wants the answer."""

# ruff: noqa: PTH109, PTH112, PTH113, PTH118
from __future__ import annotations

import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The events from which a client takes context. The first is assumed when the payload names none of them.
_NESTED = {
    "session-start": ("SessionStart", "SubagentStart"),
    "prompt": ("UserPromptSubmit",),
    "file": ("PreToolUse", "PostToolUse"),
}
_GEMINI = {"session-start": ("SessionStart",), "prompt": ("BeforeAgent",), "file": ("AfterTool",)}
_PATH_ARGUMENTS = ("file_path", "notebook_path", "filePath", "path", "absolute_path")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"
_SHELL_WORD = r""""([^"\n]+)"|'([^'\n]+)'|([^\s;|&<>()'"]+)"""
_MAX_PATHS = 100


class Payload:
    def __init__(self, event: str, wired_as: str, data: bytes) -> None:
        self.event = event
        self.wired_as = wired_as
        """The `--client` of the settings file that ran the hook. Copilot and Cursor run Claude Code's too."""
        self._fields = _as_object(data if b"\0" in data[:4] else data.decode("utf-8-sig", "replace"))
        self.client = self._real_client()

    def _real_client(self) -> str:
        if "cursor_version" in self._fields:
            return "cursor"
        if not self.wired_as.startswith("claude"):
            return self.wired_as
        like_copilot = "timestamp" in self._fields and "transcript_path" not in self._fields
        return "copilot" if like_copilot or "sessionId" in self._fields else "claude"

    def text(self, *names: str) -> str:
        """The first of these fields that holds text."""
        return next((value for name in names if isinstance(value := self._fields.get(name), str) and value), "")

    def folders(self) -> list[str]:
        """Where the conversation may be taking place. A user's own Cursor hooks do not run in the project."""
        roots = self._fields.get("workspace_roots")
        named = [self.text("cwd"), *(roots if isinstance(roots, list) else ())]
        given = [folder for folder in named if isinstance(folder, str) and os.path.isdir(folder)]
        return given or [os.environ.get("CURSOR_PROJECT_DIR") or os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()]

    def conversation(self) -> str:
        """Empty if the client does not say. A subagent has a conversation of its own."""
        session = self.text("conversation_id", "session_id", "sessionId")
        return session and f"{self.client} {session} {self.text('agent_id', 'agentId')}"

    def paths(self) -> list[str]:
        """The files that a tool call reads or edits, as the client spelt them."""
        given = self._fields.get("tool_input") or self._fields.get("toolArgs")
        arguments = _as_object(given) or {"command": given}
        paths = [value for name in _PATH_ARGUMENTS if isinstance(value := arguments.get(name), str) and value]
        script = arguments.get("command") or arguments.get("patchText") or arguments.get("input")
        script = " ".join(map(str, script)) if isinstance(script, list) else script
        if paths or not isinstance(script, str):
            return paths
        if patched := re.findall(_PATCHED, script):
            return patched[:_MAX_PATHS]
        # Codex reads through the shell, where any word may be a file.
        words = dict.fromkeys(map("".join, re.findall(_SHELL_WORD, script[:20_000])))
        return [word for word in words if os.path.isfile(os.path.join(self.folders()[0], word))][:_MAX_PATHS]

    def reply(self, text: str) -> dict[str, Any] | None:
        """Only context, never a permission decision. Clients refuse keys that they do not know."""
        if self.client == "cursor":  # it logs an empty answer as a failure
            return {"additional_context": text} if text else {}
        if not text:
            return None
        if self.client == "copilot" and (prompt := self.text("transformedPrompt")):
            return {"modifiedTransformedPrompt": f"{prompt}\n\n{text}"}
        if self.client in ("copilot", "opencode"):
            return {"additionalContext": text}
        known, sent = (_GEMINI if self.client == "gemini" else _NESTED)[self.event], self.text("hook_event_name")
        return {"hookSpecificOutput": {"hookEventName": sent if sent in known else known[0], "additionalContext": text}}


def _as_object(value: object) -> dict[str, Any]:
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}
