"""Text for people: numbers in words, and users' own text made fit for a line or a file's name."""

import re


def percent(probability: float) -> str:
    """Never rounded to 0% or 100%, which would claim certainty."""
    if probability < 0.005:
        return "<1%"
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """A time left, no more exactly than it can be known."""
    if seconds < 55:
        return f"{5 * max(1, round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def one_line(text: str) -> str:
    """Text without line breaks or control characters."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else " " for each in text)


def natural_key(text: str) -> str:
    """Sorts 3.9 before 3.40, whatever the case of the letters."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), text.casefold())


def ascii_word(text: str) -> str:
    """A short name of letters, digits and underscores, which no program acts on."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text)[:40].strip("_")


def file_word(text: str) -> str:
    """Text that can be one part of a path on any system, and leads nowhere else."""
    return re.sub(r"[^\w .+()-]|^[. ]|[. ]$", "_", text)


class UniqueNames:
    """Gives out names that differ even on a file system that ignores case."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        """The name itself if it is free, and otherwise with -2, -3… added."""
        name = wanted
        while name.casefold() in self._uses:
            self._uses[wanted.casefold()] += 1
            name = f"{wanted}-{self._uses[wanted.casefold()]}"
        self._uses[name.casefold()] = 1
        return name
