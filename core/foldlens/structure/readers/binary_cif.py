"""BinaryCIF, turned into the mmCIF that it encodes, so that nothing in it is lost on export."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from gemmi import cif
from numpy.typing import NDArray

from foldlens.base.files import MAX_FILE_BYTES
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError

MAX_VALUES = 100_000_000
_ROWS = 2_000
_TYPES = {1: "<i1", 2: "<i2", 3: "<i4", 4: "<u1", 5: "<u2", 6: "<u4", 32: "<f4", 33: "<f8"}
_MASKED = (".", "?")


def to_text(data: bytes, progress: Progress = no_progress) -> bytes:
    """Every category of every block. It goes a few rows at a time, to let other threads run."""
    import msgpack

    text, done = io.BytesIO(), 0
    try:
        blocks = msgpack.unpackb(data)["dataBlocks"]
        categories = [category for block in blocks for category in block["categories"]]
        total = sum(abs(each["rowCount"]) * len(each["columns"]) for each in categories)
        if total > MAX_VALUES:
            raise FoldlensError(f"it is over the limit of {MAX_VALUES:,} values")
        for block in blocks:
            text.write(f"data_{block['header']}\n".encode())
            for category in block["categories"]:
                for part, values in _category(category):
                    text.write(part.encode())
                    progress(done := done + values, total)
                    if text.tell() > MAX_FILE_BYTES:  # one long word can stand in every row
                        raise FoldlensError(f"it is over {MAX_FILE_BYTES // 10**6} MB as text")
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        raise FoldlensError("it is truncated or damaged BinaryCIF") from error
    return text.getvalue()


def _category(category: dict[str, Any]) -> Iterator[tuple[str, int]]:
    """Its text in parts, each with its number of values."""
    rows, name = category["rowCount"], category["name"].lstrip("_")
    columns = {f"_{name}.{each['name']}": _column(each, rows) for each in category["columns"]}
    if rows == 1:
        yield "".join(f"{tag} {_words(*each)[0]}\n" for tag, each in columns.items()), len(columns)
    elif rows and columns:
        yield "\n".join(["loop_", *columns, ""]), 0
        for start in range(0, rows, _ROWS):
            some = slice(start, start + _ROWS)
            words = [_words(values[some], kinds[some]) for values, kinds in columns.values()]
            lines = map(" ".join, zip(*words, strict=True))
            yield "\n".join([*lines, ""]), len(words) * len(words[0])
    yield "#\n", 0


def _column(column: dict[str, Any], rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Its values, and the kind of null that stands for each, or 0."""
    values = _decode(column["data"]["data"], column["data"]["encoding"], rows)
    if mask := column.get("mask"):
        kinds = _decode(mask["data"], mask["encoding"], rows)
    else:
        kinds = np.zeros(len(values), np.uint8)
    if not len(values) == len(kinds) == rows:
        raise ValueError("a column is not as long as its table")
    return values, kinds


def _words(values: NDArray[Any], kinds: NDArray[Any]) -> list[str]:
    texts = (values if values.dtype == object else values.astype(str)).astype(object)
    for kind, null in enumerate(_MASKED, start=1):
        texts[kinds == kind] = null
    return list(texts)


def _quoted(word: str) -> str:
    """A text field must have its lines to itself."""
    quoted = cif.quote(word)
    return f"\n{quoted}\n" if quoted.startswith(";") else quoted


def _decode(data: Any, encodings: list[dict[str, Any]], rows: int) -> NDArray[Any]:
    for step in reversed(encodings):
        match step["kind"]:
            case "ByteArray":
                data = np.frombuffer(data, dtype=_TYPES[step["type"]])
            case "FixedPoint":
                data = data / step["factor"]
            case "IntervalQuantization":
                data = step["min"] + data * ((step["max"] - step["min"]) / (step["numSteps"] - 1))
            case "RunLength":
                if data[1::2].sum(dtype=np.int64) > 2 * rows + 2:
                    raise ValueError("a run is longer than its table")
                data = np.repeat(data[::2], data[1::2])
            case "Delta":
                data = step["origin"] + np.cumsum(data, dtype=np.int64)
            case "IntegerPacking":
                # A value at the type's limit carries over into the next one.
                limits = np.iinfo(data.dtype)
                last = (data != limits.max) & (step["isUnsigned"] | (data != limits.min))
                data = np.diff(np.cumsum(data, dtype=np.int64)[last], prepend=0)
            case "StringArray":
                text = step["stringData"]
                ends = _decode(step["offsets"], step["offsetEncoding"], len(text) + 1).tolist()
                words = [_quoted(text[a:b]) for a, b in pairwise(ends)]
                data = np.array([*words, "?"], dtype=object)[
                    _decode(data, step["dataEncoding"], rows)
                ]
            case unknown:
                raise ValueError(f"unknown encoding {unknown}")
    return np.asarray(data)
