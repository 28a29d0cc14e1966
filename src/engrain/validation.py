"""Turns pydantic's errors into a refusal that names the field and never echoes the value."""

from pydantic import ValidationError

from engrain.errors import Invalid

_MAX_PROBLEMS = 3


def explain(error: ValidationError) -> Invalid:
    problems = []
    for problem in error.errors(include_input=False, include_url=False):
        field = f"`{problem['loc'][0]}`" if problem["loc"] else ""
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "missing":
            problems.append(f"`{'.'.join(map(str, problem['loc']))}` is required.")
        elif not field or not any(known.startswith(field) for known in problems):  # a union reports each member
            problems.append(f"{field}: {message}." if field else f"{message}.")
    return Invalid(" ".join(problems[:_MAX_PROBLEMS]))
