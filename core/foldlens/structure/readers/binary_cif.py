"""BinaryCIF, turned into the mmCIF that it encodes, so that nothing in it is lost on export."""

from itertools import pairwise
from typing import Any

import numpy as np
from gemmi import cif
from numpy.typing import NDArray

from foldlens.errors import FoldlensError

MAX_VALUES = 100_000_000
_TYPES = {1: "<i1", 2: "<i2", 3: "<i4", 4: "<u1", 5: "<u2", 6: "<u4", 32: "<f4", 33: "<f8"}
_MASKED = (".", "?")


def to_document(data: bytes) -> cif.Document:
    """Decode every category of every block."""
    import msgpack

    document = cif.Document()
    try:
        blocks = msgpack.unpackb(data)["dataBlocks"]
        categories = [category for block in blocks for category in block["categories"]]
        if sum(abs(each["rowCount"]) * len(each["columns"]) for each in categories) > MAX_VALUES:
            raise FoldlensError(f"it is over the limit of {MAX_VALUES:,} values")
        for encoded in blocks:
            block = document.add_new_block(encoded["header"])
            for category in encoded["categories"]:
                rows = category["rowCount"]
                columns = {each["name"]: _cif_values(each, rows) for each in category["columns"]}
                block.set_mmcif_category(f"_{category['name'].lstrip('_')}.", columns, raw=True)
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        raise FoldlensError("it is truncated or damaged BinaryCIF") from error
    return document


def _cif_values(column: dict[str, Any], rows: int) -> list[str]:
    values = _decode(column["data"]["data"], column["data"]["encoding"], rows)
    texts = values.astype(str).astype(object) if values.dtype != object else values
    if mask := column.get("mask"):
        kinds = _decode(mask["data"], mask["encoding"], rows)
        for kind, null in enumerate(_MASKED, start=1):
            texts[kinds == kind] = null
    return list(texts)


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
                words = [cif.quote(text[a:b]) for a, b in pairwise(ends)]
                data = np.array([*words, "?"], dtype=object)[
                    _decode(data, step["dataEncoding"], rows)
                ]
            case unknown:
                raise ValueError(f"unknown encoding {unknown}")
    return np.asarray(data)
