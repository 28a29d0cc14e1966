"""`engrain hook`, for its help. A real call never gets here: `__main__` answers it before the parser is imported."""

from typing import Literal

from engrain.hooks.command import run_hook


def hook(event: Literal["session-start", "prompt", "file"], *, client: str = "claude") -> None:
    """Answer a coding client's hook. The client's payload comes on standard input, and the exit status is always 0.

    Args:
        event: The start of a conversation, a prompt, or a file being read or edited.
        client: claude, codex, gemini, copilot, opencode or cursor.
    """
    run_hook([event, "--client", client])
