"""Limits how often each caller may ask. Each replica counts by itself."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

from engrain.errors import RateLimited

_MAX_CALLERS = 100_000


class RateLimit:
    """A bucket for each caller, which holds a minute's requests and refills evenly. Use it from the event loop."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._clock = clock
        self._buckets: OrderedDict[object, tuple[float, float]] = OrderedDict()

    def spend(self, caller: object) -> None:
        if not self._per_minute:
            return
        now, per_second = self._clock(), self._per_minute / 60
        left, then = self._buckets.pop(caller, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * per_second)
        self._buckets[caller] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > _MAX_CALLERS:
            self._buckets.popitem(last=False)
        if left < 1:
            wait = math.ceil((1 - left) / per_second)
            message = f"This server takes {self._per_minute:,} requests a minute from each caller. Retry in {wait} s."
            raise RateLimited(message, retry_after=wait)
