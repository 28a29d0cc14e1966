"""Wires Engrain into coding clients, and takes it out again."""

from typing import Literal

ClientName = Literal["claude", "codex", "gemini", "copilot", "opencode", "cursor"]
