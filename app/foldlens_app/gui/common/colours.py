"""Arithmetic on colours that are written as `#RRGGBB`."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray


def rgb(colours: tuple[str, ...]) -> NDArray[np.uint8]:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], dtype=np.uint8)


def ramp(stops: tuple[str, ...], steps: int) -> NDArray[np.uint8]:
    """Colours at even steps along evenly spaced stops."""
    places, known = np.linspace(0, len(stops) - 1, steps), np.arange(len(stops))
    channels = [np.interp(places, known, channel) for channel in rgb(stops).T]
    return np.asarray(np.rint(np.column_stack(channels)), dtype=np.uint8)


@lru_cache(maxsize=1024)
def blend(colour: str, background: str, share: float) -> str:
    """`share` of a colour, and the rest background."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(background[1:]), strict=True)
    return "#" + bytes(round(share * a + (1 - share) * b) for a, b in pairs).hex()
