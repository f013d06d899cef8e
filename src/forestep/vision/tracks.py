"""Where a grounding's box is at any time. docs/format.md describes tracks."""

import numpy as np

from forestep.document import Box, Grounding

# A track holds for this many seconds past its ends, which is half the gap between the frames that it is made from.
_SLACK = 0.05


def track_of(grounding: Grounding) -> list[tuple[float, ...]]:
    """Rows of a time and a box. It is empty where a person has moved the box or its time, and left the track behind."""
    points = grounding.track or []
    is_current = any((point.time, point.box) == (grounding.time, grounding.box) for point in points)
    return [(point.time, *point.box) for point in points] if is_current else []


def box_at(track: list[tuple[float, ...]], time: float) -> Box | None:
    if not track[0][0] - _SLACK <= time <= track[-1][0] + _SLACK:
        return None
    times, *edges = zip(*track, strict=True)
    x0, y0, x1, y1 = (float(np.interp(time, times, edge)) for edge in edges)
    return x0, y0, x1, y1
