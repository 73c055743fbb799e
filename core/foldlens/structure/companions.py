"""The files that predictors write beside a model: PAE, and for Boltz pLDDT too."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Indices
from foldlens.base.files import check_size
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import is_standard
from foldlens.structure.chain import Chain, as_text
from foldlens.structure.formats import file_stem
from foldlens.structure.records import AtomRecords
from foldlens.structure.residues import residue_runs

Beside = Callable[[str], bytes | None]
"""Gives the content of the file of that name in a model's folder, or None if there is none."""

_PAE_NAMES = (
    (r"-model_(v\d+)$", r"-predicted_aligned_error_\1"),  # AlphaFold DB
    (r"_(?:un)?relaxed_", "_scores_"),  # ColabFold
    (r"_model_(\d+)$", r"_full_data_\1"),  # AlphaFold 3 server
    (r"(^|_)model$", r"\1confidences"),  # AlphaFold 3
    (r"^(?:un)?relaxed_(model_)", r"pae_\1"),  # AlphaFold 2
    (r"$", "_pae"),
    (r"$", ""),
)
_PAE_KEYS = ("predicted_aligned_error", "pae")


def pae_names(model_name: str) -> list[str]:
    """The names that a model's PAE file may have, the likeliest first."""
    stem = file_stem(model_name)
    stems = [re.sub(old, new, stem, count=1) for old, new in _PAE_NAMES if re.search(old, stem)]
    return [
        *(f"{each}.json{zipped}" for each in stems for zipped in ("", ".gz")),
        f"pae_{stem}.npz",
    ]


def plddt_name(model_name: str) -> str:
    """The name of Boltz's pLDDT file for a model."""
    return f"plddt_{file_stem(model_name)}.npz"


def read_pae(data: bytes, name: str) -> NDArray[np.float32] | None:
    """The matrix in a PAE file, or None if this is some other JSON."""
    if name.endswith(".npz"):
        matrix = read_array(data, name, "pae")
    elif b'"pae"' not in data and b'predicted_aligned_error"' not in data:
        return None
    else:
        try:
            matrix = _matrix_in_json(json.loads(data))
        except (ValueError, LookupError, TypeError, StopIteration, RecursionError) as error:
            raise FoldlensError(f"{name} is not a readable PAE file") from error
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or not np.isfinite(matrix).all():
        raise FoldlensError(f"{name} does not hold a square matrix of PAE")
    return matrix


def read_array(data: bytes, name: str, key: str) -> NDArray[np.float32]:
    """One array of an .npz file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(archive.getinfo(f"{key}.npy").file_size, name)
        return np.asarray(np.load(io.BytesIO(data), allow_pickle=False)[key], dtype=np.float32)
    except (ValueError, KeyError, OSError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise FoldlensError(f"{name} holds no readable array named {key}") from error


def token_rows(
    size: int, name: str, records: AtomRecords, model: int, chains: Sequence[Chain]
) -> list[Indices]:
    """For each chain, its residues' places among a predictor's `size` tokens.

    AlphaFold 2 has a token for each amino acid. AlphaFold 3 and Boltz add nucleotides, and one
    for each atom of a ligand. AlphaFold 3 and Boltz-1 spell out modified residues atom by atom too.
    """
    ends = np.cumsum([len(chain) for chain in chains])
    if size == ends[-1]:
        return np.split(np.arange(size), ends[:-1])
    starts, stops = residue_runs(records, model)
    names = as_text(records.residue_name[starts]).tolist()
    standard = np.array([is_standard(each) for each in names]) & ~records.hetero[starts]
    alphas = [chain.atoms.records[chain.atoms.names == "CA"] for chain in chains]
    runs = [np.searchsorted(starts, each, side="right") - 1 for each in alphas]
    in_polymer = ~records.hetero[starts]
    in_polymer[np.concatenate(runs)] = True
    for whole in (standard, in_polymer):
        counts = np.where(whole, 1, stops - starts)
        if counts.sum() == size and all(
            len(a) == len(c) for a, c in zip(runs, chains, strict=True)
        ):
            first = np.cumsum(counts) - counts
            return [
                first[run] + np.where(whole[run], 0, alpha - starts[run])
                for run, alpha in zip(runs, alphas, strict=True)
            ]
    raise FoldlensError(f"{name} has {size} rows, which does not fit {ends[-1]} residues")


def _matrix_in_json(content: object) -> NDArray[np.float32]:
    fields = content[0] if isinstance(content, list) else content
    if not isinstance(fields, dict):
        raise TypeError("not an object")
    if "distance" in fields:  # AlphaFold DB before July 2022 listed the pairs, row by row
        return np.array(fields["distance"], dtype=np.float32).reshape(fields["residue1"][-1], -1)
    return np.array(next(fields[key] for key in _PAE_KEYS if key in fields), dtype=np.float32)
