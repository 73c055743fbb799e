"""Structures by identifier: from the PDB, or with their PAE from AlphaFold DB."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldlens.base.download import NotFound, download
from foldlens.base.files import read_file
from foldlens.base.output import make_folder, write_file
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.structure.companions import pae_names
from foldlens.structure.reading import parse_structure

# The wwPDB's own host, which its new archive takes over in July 2027. Files are asked for by
# name, since the archive's folders change then.
_PDB_URL = "https://files.wwpdb.org/download"
_ALPHAFOLD_URL = "https://alphafold.ebi.ac.uk/api/prediction"
_PDB_CODE = re.compile(r"(?:PDB_0000)?([1-9][A-Z0-9]{3})|(PDB_[A-Z0-9]{8})")
_PREDICTION = re.compile(
    r"(?P<model>AF-[0-9]{16})|(?:AF-)?(?P<accession>"
    r"(?:[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2})(?:-[0-9]{1,3})?"
    r")(?P<fragment>-F[1-9][0-9]{0,2})?"
)
_LISTING = "models.json"


@dataclass(frozen=True)
class Fragment:
    """One of AlphaFold DB's models, and the residues of its protein that it covers."""

    identifier: str
    accession: str
    first: int
    last: int
    """0 where the service does not say."""
    model_url: str
    pae_url: str

    @property
    def span(self) -> str:
        return f"{self.first}–{self.last}"

    @property
    def file_name(self) -> str:
        name = self.model_url.rpartition("/")[2]
        return name if re.fullmatch(r"\w[\w-]{,99}\.cif", name) else f"{self.identifier}.cif"


def is_identifier(text: str) -> bool:
    """Whether this is written as a PDB code, a UniProt accession or an AlphaFold DB model."""
    return any(each.fullmatch(text.strip().upper()) for each in (_PDB_CODE, _PREDICTION))


def fetch(identifier: str, progress: Progress = no_progress) -> Path:
    """The entry's file in the cache, downloaded if need be. A model's PAE lies beside it.

    `progress` hears of bytes several times a second, with a total of 0 while that is unknown.
    """
    text = identifier.strip().upper()
    if code := _PDB_CODE.fullmatch(text):
        return _fetch_entry(code[1] or code[2], progress)
    if wanted := _PREDICTION.fullmatch(text):
        return _fetch_prediction(wanted, progress)
    raise FoldlensError(
        f"{identifier} is neither a PDB code, like 2XHE, nor a UniProt accession, like P00520."
    )


def cached(identifier: str) -> Path | None:
    """What `fetch` would give without asking any service."""
    text, paths = identifier.strip().upper(), []
    if code := _PDB_CODE.fullmatch(text):
        paths = [_entry_path(code[1] or code[2])]
    elif wanted := _PREDICTION.fullmatch(text):
        paths = [_folder(wanted) / each.file_name for each in fragments(text)[:1]]
    return next(filter(Path.is_file, paths), None)


def fragments(identifier: str) -> list[Fragment]:
    """The model that was fetched for an identifier, then those that cover what it lacks."""
    if wanted := _PREDICTION.fullmatch(identifier.strip().upper()):
        with suppress(FoldlensError):
            taken, *rest = _ranked(read_file(_folder(wanted) / _LISTING), wanted)
            beyond = [each for each in rest if each.first < taken.first or each.last > taken.last]
            return [taken, *sorted(beyond, key=lambda each: (each.first, each.last))]
    return []


def other_fragments(path: str | Path) -> list[Fragment]:
    """Those of the same protein, if this is the file of a model that was fetched."""
    path = Path(path)
    found = fragments(path.parent.name) if path.parent.parent == _cache() else []
    return [each for each in found if each.file_name != path.name]


def coverage_note(identifier: str, most_named: int = 12) -> str:
    """What to tell whoever fetched only a part of a protein. Empty for all of it."""
    found = fragments(identifier)
    if not found or (len(found) == 1 and found[0].first == 1):
        return ""
    taken, *others = found
    note = f"{taken.identifier} covers only residues {taken.span} of {taken.accession}."
    named = [f"{each.identifier} ({each.span})" for each in others[:most_named]]
    if named and len(others) > most_named:
        named.append(f"and {len(others) - most_named} more")
    return f"{note} AlphaFold DB also has {', '.join(named)}." if named else note


def _cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("foldlens") / "structures"


def _entry_path(code: str) -> Path:
    return _cache() / f"{code}.cif.gz"


def _folder(wanted: re.Match[str]) -> Path:
    return _cache() / (wanted["model"] or wanted["accession"])


def _service() -> str:
    return os.environ.get("FOLDLENS_ALPHAFOLD_URL", _ALPHAFOLD_URL)


def _fetch_entry(code: str, progress: Progress) -> Path:
    path = _entry_path(code)

    def get(name: str) -> bytes:
        url = f"{os.environ.get('FOLDLENS_PDB_URL', _PDB_URL)}/{name.lower()}.cif.gz"
        return download(url, "the PDB", code, progress)

    if not path.is_file():
        try:
            data = get(code)
        except NotFound:
            if code.startswith("PDB_"):
                raise
            data = get(f"pdb_0000{code}")  # the only name that the new archive promises
        _keep_structure(data, path, code)
    return path


def _fetch_prediction(wanted: re.Match[str], progress: Progress) -> Path:
    folder = _folder(wanted)
    if kept := cached(wanted[0]):
        return kept

    def get(url: str) -> bytes:
        return download(url, "AlphaFold DB", wanted[0], progress)

    try:
        # File names change with each release, so the service has to be asked for them.
        listing = get(f"{_service()}/{folder.name}")
    except FoldlensError:
        # Release 1.0.0 kept no listing. Its F1 is all of a protein, unless it has the full length
        # of a fragment.
        for path in sorted(folder.glob(f"AF-{folder.name}-F1-*.cif"), reverse=True):
            length = len(parse_structure(read_file(path), str(path)).chains[0])
            if not (folder / _LISTING).exists() and not wanted["fragment"] and length != 1400:
                return path
        raise
    taken = _ranked(listing, wanted)[0]
    path = folder / taken.file_name
    if not path.is_file():
        model, pae = get(taken.model_url), None
        with suppress(NotFound):
            pae = get(taken.pae_url) if taken.pae_url else None
        _keep_structure(model, path, wanted[0], pae)
    write_file(folder / _LISTING, listing)
    return path


def _ranked(listing: bytes, wanted: re.Match[str]) -> list[Fragment]:
    """The models in a listing: the one asked for by name first, or else the widest."""
    accession = wanted["accession"]
    try:
        found = [
            _fragment(entry, wanted["model"] or f"AF-{accession}-F1")
            for entry in json.loads(listing)
            # An accession's listing also has its isoforms and complexes.
            if not accession
            or (
                entry.get("uniprotAccession", accession) == accession and not entry.get("isComplex")
            )
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise FoldlensError(f"AlphaFold DB's answer for {wanted[0]} cannot be read.") from error
    named = wanted["model"] or f"AF-{accession}{wanted['fragment'] or '-F1'}"
    by_name = bool(wanted["model"] or wanted["fragment"])
    # Of two as wide, take the database's own model before a contributed one.
    found.sort(key=lambda each: (each.first - each.last, each.identifier != named, each.first))
    found.sort(key=lambda each: by_name and each.identifier != named)
    if not found or (wanted["fragment"] not in (None, "-F1") and found[0].identifier != named):
        raise NotFound(f"{wanted[0]} was not found in AlphaFold DB.")
    return found[:1] if wanted["model"] else found  # a complex is listed once for each chain


def _fragment(entry: dict[str, Any], fallback_name: str) -> Fragment:
    """The service renamed its fields in 2025, and mirrors may have either set."""
    urls = entry["cifUrl"], entry.get("paeDocUrl") or ""
    origin = "/".join(_service().split("/")[:3]) + "/"
    if not urls[0] or not all(url.startswith(("https://", origin)) for url in urls if url):
        raise ValueError("not an address on the web")
    in_url = re.search(r"AF-[\w-]+?(?=-model_)", urls[0])
    name = entry.get("modelEntityId") or entry.get("entryId") or (in_url and in_url[0]) or ""
    return Fragment(
        name if re.fullmatch(r"[\w-]{1,99}", name) else fallback_name,
        str(entry.get("uniprotAccession") or "its protein"),
        int(entry.get("sequenceStart") or entry.get("uniprotStart") or 1),
        int(entry.get("sequenceEnd") or entry.get("uniprotEnd") or 0),
        *urls,
    )


def _keep_structure(data: bytes, path: Path, identifier: str, pae: bytes | None = None) -> None:
    """Cache only what reads: a network's sign-in page would otherwise stay there for ever."""
    beside = {} if pae is None else {pae_names(path.name)[0]: pae}
    parse_structure(data, f"The download of {identifier}")
    make_folder(path.parent)
    for name, content in beside.items():
        write_file(path.with_name(name), content)
    write_file(path, data)  # last, as it marks the entry complete
