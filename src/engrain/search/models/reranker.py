"""The cross-encoder, which reads a query and a passage together."""

from collections.abc import Sequence
from concurrent.futures import wait
from pathlib import Path

_MAX_TOKENS = 192  # reading further costs time in proportion, and seldom changes the order


class Reranker:
    def __init__(self, model: str, model_dir: Path) -> None:
        from engrain.search.models.encoder import Encoder

        self._encoder = Encoder(model, model_dir)

    def score(self, query: str, passage: str) -> float:
        """A logit: above 0, the passage more likely answers the query than not."""
        return float(self._encoder.run((query, passage), _MAX_TOKENS).ravel()[-1])

    def scores(self, query: str, passages: Sequence[str], seconds: float) -> list[float] | None:
        """Each passage's logit, or None if they are not all done in time."""
        jobs = [self._encoder.pool.submit(self.score, query, passage) for passage in passages]
        late = wait(jobs, seconds).not_done
        for job in late:
            job.cancel()
        return None if late else [job.result() for job in jobs]
