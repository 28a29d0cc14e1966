"""Places a graph's nodes: links pull, nodes push, and the result is the same every time."""

import numpy as np

SPACING = 26.0
"""No two nodes end up much closer than this."""
_LINK_LENGTH = 46.0
_PUSH = 130.0
_STEPS = 160
_GOLDEN_ANGLE = 2.399963
_PULL_TO_MIDDLE = (0.035, 0.11)  # stronger downwards, since screens are wide


def place(count: int, edges: list[tuple[int, int]]) -> list[tuple[float, float]]:
    """A position for each of `count` nodes. Edges name nodes by their index, and node 0 starts in the middle."""
    if count < 2:
        return [(0, 0)] * count
    order = np.arange(count)
    at = (SPACING * np.sqrt(order) * np.exp(1j * _GOLDEN_ANGLE * order)).astype(np.complex64)
    source, target = np.array([edge for edge in edges if edge[0] != edge[1]], dtype=int).reshape(-1, 2).T
    degree = np.bincount(np.concatenate([source, target]), minlength=count)
    # A hub's links are long and weak. Otherwise it would crush its neighbours into one ball and hide their clusters.
    busiest = np.maximum(degree[source], degree[target])
    length = _LINK_LENGTH + 7 * np.sqrt(busiest)
    strength = np.minimum(1, (12 / busiest) ** 1.2) / np.minimum(degree[source], degree[target]) ** 0.5
    share = degree[source] / (degree[source] + degree[target])
    push = (_PUSH * (1 + 6 / np.sqrt(count))).astype(np.float32)
    speed = np.zeros_like(at)
    for heat in np.geomspace(1, 0.01, _STEPS).tolist():
        apart = at[:, None] - at
        distance = np.maximum(np.abs(apart), 1)
        overlap = np.maximum(SPACING - distance, 0) / (2 * distance)
        speed += (apart * (heat * push / distance**2 + overlap)).sum(axis=1)
        speed -= heat * (_PULL_TO_MIDDLE[0] * at.real + 1j * _PULL_TO_MIDDLE[1] * at.imag)
        along = at[target] - at[source]
        pull = heat * strength * along * (1 - length / np.maximum(np.abs(along), 1)) / 2
        np.add.at(speed, target, -pull * share)
        np.add.at(speed, source, pull * (1 - share))
        speed *= 0.6
        at += speed
    return [(round(point.real, 1), round(point.imag, 1)) for point in at.tolist()]
