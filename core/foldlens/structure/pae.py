"""Each predictor's layout of PAE, brought to one matrix over a structure's residues."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Indices, Texts
from foldlens.base.files import check_size
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import is_standard
from foldlens.structure.chain import Chain, as_text
from foldlens.structure.companions import is_pairwise_table
from foldlens.structure.readers.cif_tables import CifTables
from foldlens.structure.records import AtomRecords, Source
from foldlens.structure.residues import residue_runs

type Matrix = NDArray[np.float32]

_PAIRWISE = "_ma_qa_metric_local_pairwise."
_LABEL = ("label_asym_id", "label_seq_id")
_JSON_KEYS = ("predicted_aligned_error", "pae", "token_pair_pae")
_NEXT_ROW = re.compile(rb"\]\s*,\s*\[")
_JSON_MATRIX = re.compile(rb'"\s*:\s*\[\s*\[(\s*\d[^]]*+(?:%b[^]]*+)*+)\]\s*\]' % _NEXT_ROW.pattern)
_ARRAY_ERRORS = (ValueError, TypeError, KeyError, OSError, EOFError, MemoryError)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError)


def read_pae(
    data: bytes, name: str, source: Source, model: int, chains: Sequence[Chain]
) -> Matrix | None:
    """The PAE over the rows of all chains, or None if this file holds something else."""
    if data.startswith(b"PK") and not name.endswith(".npz"):
        data = _pairwise_member(data, name) or data
    if data.startswith((b"PK", b"\x93NUMPY")) or name.endswith((".npz", ".npy")):
        matrix = None if name.endswith(".zip") else read_array(data, name, "pae")
    elif data.startswith(b"\x80"):
        raise FoldlensError(f"{name} is a pickle, which could run code: save its PAE as JSON")
    elif _PAIRWISE.encode() in data:
        return _from_modelcif(data, name, source, chains)
    else:
        matrix = read_json(data, name)
    if matrix is None:
        return None
    if matrix.ndim == 3 and len(matrix) == 1:  # a batch of one
        matrix = matrix[0]
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or not np.isfinite(matrix).all():
        raise FoldlensError(f"{name} does not hold a square matrix of PAE")
    rows = np.concatenate(token_rows(len(matrix), name, source.records, model, chains))
    return matrix if np.array_equal(rows, range(len(matrix))) else matrix[np.ix_(rows, rows)]


def has_pairwise_table(source: Source) -> bool:
    """Whether a model has ModelCIF's table of pairs inside it."""
    return source.tables is not None and source.tables.has(_PAIRWISE)


def read_array(data: bytes, name: str, key: str) -> Matrix:
    """The array of an .npy file, or one array of an .npz file."""
    try:
        if data.startswith(b"PK"):
            data = _member(zipfile.ZipFile(io.BytesIO(data)), f"{key}.npy", name)
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
        return np.asarray(array, dtype=np.float32)
    except (*_ARRAY_ERRORS, *_ZIP_ERRORS) as error:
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


def _member(archive: zipfile.ZipFile, member: str, name: str) -> bytes:
    check_size(archive.getinfo(member).file_size, name)
    return archive.read(member)


def _pairwise_member(data: bytes, name: str) -> bytes | None:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        tables = [each for each in archive.namelist() if is_pairwise_table(each)]
        return _member(archive, tables[0], name) if tables else None
    except (*_ARRAY_ERRORS, *_ZIP_ERRORS) as error:
        raise FoldlensError(f"{name} is a truncated or damaged archive") from error


def read_json(data: bytes, name: str) -> Matrix | None:
    """The PAE of a predictor's tokens, or None if this is some other JSON."""
    if not any(key in data for key in (b'pae"', b'predicted_aligned_error"', b'"residue1"')):
        return None
    try:
        with suppress(ValueError):  # JSON's own parser has the last word
            return _from_json(*_without_matrices(data))
        return _from_json(data, [])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise FoldlensError(f"{name} is not a readable PAE file") from error


def _without_matrices(data: bytes) -> tuple[bytes, list[bytes]]:
    """JSON, and the matrices set aside from it: an object for each number is slow and large."""
    matrices: list[bytes] = []

    def set_aside(found: re.Match[bytes]) -> bytes:
        matrices.append(found[1])
        return b'": ["set aside", %d]' % (len(matrices) - 1)

    return _JSON_MATRIX.sub(set_aside, data), matrices


def _from_json(data: bytes, matrices: list[bytes]) -> Matrix | None:
    content = json.loads(data)
    fields = content[0] if isinstance(content, list) else content
    if "distance" in fields:  # AlphaFold DB before July 2022 listed the pairs, row by row
        return np.array(fields["distance"], np.float32).reshape(fields["residue1"][-1], -1)
    # A table of scores may have a field of that name too, for the mean or the file.
    match [fields[key] for key in _JSON_KEYS if isinstance(fields.get(key), list)]:
        case [["set aside", int(place)], *_]:
            text = matrices[place]
            # From a generator, so that other threads get a turn between rows.
            lines = (a.replace(b"\n", b" ").replace(b"\r", b" ") for a in _NEXT_ROW.split(text))
            kind = np.float32 if b"." in text else np.uint8
            matrix = np.loadtxt(lines, kind, comments=None, delimiter=",", ndmin=2)
            return matrix.astype(np.float32, copy=False)
        case [rows, *_]:
            return np.array(rows, dtype=np.float32)
    return None


def _from_modelcif(
    data: bytes, name: str, source: Source, chains: Sequence[Chain]
) -> Matrix | None:
    """ModelCIF lists each pair of residues by their `label_` names."""
    if source.tables is None:
        raise FoldlensError(f"{name} names residues as only an mmCIF model does")
    origins = [(len(chain), chain.origin) for chain in chains]
    records = np.concatenate([origin.run_starts[:size] for size, origin in origins if origin])
    lines = source.records.line[records]
    matrix = np.full((len(lines), len(lines)), np.nan, dtype=np.float32)
    try:
        tables = source.tables if data is source.text else CifTables(data)
        metrics = [
            metric.encode()
            for each in (tables, source.tables)
            for tag in ("type", "name")
            for metric, words in each.rows("_ma_qa_metric.", "id", tag)
            if re.search(r"\bPAE\b|aligned.error", words, re.IGNORECASE)
        ]
        if not metrics:
            return None
        sites = source.tables.columns("_atom_site.", [*_LABEL, "pdbx_PDB_model_num"])
        sites = {tag: column[lines] for tag, column in sites.items()}
        tags = [tag + side for tag in _LABEL for side in ("_1", "_2")]
        pairs = tables.columns(_PAIRWISE, [*tags, "model_id", "metric_id", "metric_value"])
        own = _labels(sites, "")
        first, second = (_places(_labels(pairs, side), own) for side in ("_1", "_2"))
        kept = (first >= 0) & (second >= 0) & np.isin(pairs["metric_id"], metrics)
        if "model_id" in pairs and (pairs["model_id"] != pairs["model_id"][0]).any():
            kept &= pairs["model_id"] == sites["pdbx_PDB_model_num"][0]
        matrix[first[kept], second[kept]] = pairs["metric_value"][kept].astype(np.float32)
    except (FoldlensError, ValueError, KeyError) as error:
        raise FoldlensError(f"{name} has a damaged table of PAE") from error
    # Some depositors list only one triangle, or leave the diagonal out.
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    if not np.isfinite(matrix).all():
        raise FoldlensError(f"{name} does not give the PAE of all {len(lines)} residues")
    return matrix


def _labels(columns: dict[str, Texts], side: str) -> Texts:
    chain, number = (columns[tag + side] for tag in _LABEL)
    return np.strings.add(np.strings.add(chain, b" "), number)


def _places(labels: Texts, among: Texts) -> Indices:
    """Where each label is, or -1."""
    order = np.argsort(among)
    places = order[np.searchsorted(among[order], labels).clip(max=len(among) - 1)]
    return np.where(among[places] == labels, places, -1)
