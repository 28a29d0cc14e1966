"""A thread-safe cache that is bounded by the total size of what it holds."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")
_ENTRY_OVERHEAD = 100


class SizedCache(Generic[Value]):
    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Value, size: int) -> None:
        with self._lock:
            if key in self._entries:
                self._room += self._entries.pop(key)[1]
            self._entries[key] = (value, size + _ENTRY_OVERHEAD)
            self._room -= size + _ENTRY_OVERHEAD
            while self._room < 0 and len(self._entries) > 2:
                self._room += self._entries.popitem(last=False)[1][1]
