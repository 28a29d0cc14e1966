"""Field and argument types that several kinds share."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from engrain.store.record import Json


def _without_blanks(items: list[str]) -> list[str]:
    return [item.strip() for item in items if item.strip()]


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty. Give it some text")
    return text


NotBlank = AfterValidator(_not_blank)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Tags = Annotated[list[Annotated[str, Field(max_length=200)]], AfterValidator(_without_blanks), Field(max_length=10)]
Importance = Annotated[int, Field(ge=1, le=10)]
Share = Annotated[float, Field(ge=0, le=1)]
MemoryKind = Literal["fact", "preference", "decision", "note"]
Limit = Annotated[int, Field(ge=1, le=100)]


def given(values: Mapping[str, Any] | None = None, **more: Any) -> Json:
    """The arguments that the caller gave. None means "leave it as it is"."""
    return {name: value for name, value in {**(values or {}), **more}.items() if value is not None}


def listed(value: Any) -> list[Any]:
    """For arguments that take one item or several."""
    return [] if value in (None, "") else list(value) if isinstance(value, list | tuple) else [value]
