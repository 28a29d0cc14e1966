"""Makes each operation a method. The stub beside this file, which is generated, gives editors their types."""

import inspect
from collections.abc import Callable
from typing import Any

from engrain.catalogue.operation import Operation
from engrain.errors import Invalid
from engrain.operations import OPERATIONS


class Operations:
    pass


def _method(operation: Operation) -> Callable[..., Any]:
    def method(self: Any, /, *positional: Any, **named: Any) -> Any:
        placed = dict(zip(operation.arguments.names, positional, strict=False))
        if len(placed) < len(positional) or placed.keys() & named.keys():
            raise Invalid(f"{operation.name} got too many arguments, or one twice. Pass them by name.")
        return self.call(operation.name, **placed, **named)

    method.__name__, method.__doc__ = operation.name, inspect.getdoc(operation.function)
    return method


for _operation in OPERATIONS.values():
    setattr(Operations, _operation.name, _method(_operation))
