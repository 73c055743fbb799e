"""Structures by identifier: from the PDB, or with their PAE from AlphaFold DB."""

import json
import os
import re
from pathlib import Path
from typing import Any

from foldlens import __version__
from foldlens.base.files import check_size
from foldlens.base.output import make_folder, write_file
from foldlens.base.progress import Progress, no_progress
from foldlens.base.threads import run_abandonable
from foldlens.errors import FoldlensError
from foldlens.structure.companions import pae_names
from foldlens.structure.reading import parse_structure

TIMEOUT_SECONDS = 30.0
_PDB_URL = "https://files.rcsb.org/download"
_ALPHAFOLD_URL = "https://alphafold.ebi.ac.uk/api/prediction"
_PDB_CODE = re.compile(r"(?:PDB_0000)?([1-9][A-Z0-9]{3})|(PDB_[A-Z0-9]{8})")
_ACCESSION = re.compile(
    r"(?:AF-)?((?:[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2})"
    r"(?:-[0-9]{1,3})?)(?:-F1)?"
)
_BLOCK_BYTES = 1 << 16


class _NotFound(FoldlensError):
    """The service answered, and has no such thing."""


def is_identifier(text: str) -> bool:
    """Whether this is written as a PDB code or a UniProt accession."""
    return any(each.fullmatch(text.strip().upper()) for each in (_PDB_CODE, _ACCESSION))


def fetch(identifier: str, progress: Progress = no_progress) -> Path:
    """The entry's file in the cache, downloaded if need be. A model's PAE lies beside it.

    `progress` hears of bytes ten times a second, with a total of 0 while that is unknown.
    """
    text = identifier.strip().upper()
    if code := _PDB_CODE.fullmatch(text):
        return _fetch_entry(code[1] or code[2], progress)
    if accession := _ACCESSION.fullmatch(text):
        return _fetch_prediction(accession[1], progress)
    raise FoldlensError(
        f"{identifier} is neither a PDB code, like 2XHE, nor a UniProt accession, like P00520."
    )


def _cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("foldlens") / "structures"


def _fetch_entry(code: str, progress: Progress) -> Path:
    path = _cache() / f"{code}.cif.gz"
    if not path.is_file():
        url = f"{os.environ.get('FOLDLENS_PDB_URL', _PDB_URL)}/{code.lower()}.cif.gz"
        _keep_structure(_download(url, "the PDB", code, progress), path, code)
    return path


def _fetch_prediction(accession: str, progress: Progress) -> Path:
    folder = _cache() / accession
    if cached := sorted(folder.glob("*.cif")):
        return cached[-1]
    service = os.environ.get("FOLDLENS_ALPHAFOLD_URL", _ALPHAFOLD_URL)

    def download(url: str) -> bytes:
        return _download(url, "AlphaFold DB", accession, progress)

    # File names change with each release, so the service has to be asked for them.
    model_url, pae_url = _file_urls(download(f"{service}/{accession}"), accession, service)
    name = model_url.rpartition("/")[2]
    path = folder / (name if re.fullmatch(r"\w[\w-]{,99}\.cif", name) else f"AF-{accession}.cif")
    model = download(model_url)
    try:
        pae = download(pae_url) if pae_url else None
    except _NotFound:
        pae = None
    _keep_structure(model, path, accession, pae)
    return path


def _file_urls(listing: bytes, accession: str, service: str) -> tuple[str, str | None]:
    """Where the model and its PAE are. The listing also has isoforms and complexes."""
    try:
        entries: list[dict[str, Any]] = [
            entry
            for entry in json.loads(listing)
            if entry.get("uniprotAccession", accession) == accession and not entry.get("isComplex")
        ]
        if not entries:
            raise _NotFound(f"{accession} was not found in AlphaFold DB.")
        entry = max(entries, key=lambda each: f"AF-{accession}-F1-" in each["cifUrl"])
        urls = entry["cifUrl"], entry.get("paeDocUrl")
        origin = "/".join(service.split("/")[:3]) + "/"
        if not all(url.startswith(("https://", origin)) for url in urls if url is not None):
            raise ValueError("not an address on the web")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise FoldlensError(f"AlphaFold DB's answer for {accession} cannot be read.") from error
    return urls


def _keep_structure(data: bytes, path: Path, identifier: str, pae: bytes | None = None) -> None:
    """Cache only what reads: a network's sign-in page would otherwise stay there for ever."""
    beside = {} if pae is None else {pae_names(path.name)[0]: pae}
    parse_structure(data, f"The download of {identifier}")
    make_folder(path.parent)
    for name, content in beside.items():
        write_file(path.with_name(name), content)
    write_file(path, data)  # last, as it marks the entry complete


def _download(url: str, service: str, identifier: str, progress: Progress) -> bytes:
    """Connecting cannot be interrupted, so it is left to a thread that can be abandoned."""
    from http.client import HTTPException
    from urllib.error import HTTPError

    transfer = _Transfer(url, f"The download of {identifier}")
    try:
        return run_abandonable(transfer.read, lambda: progress(transfer.done, transfer.total))
    except HTTPError as error:
        error.close()
        if error.code in (400, 404, 410, 422):
            raise _NotFound(f"{identifier} was not found in {service}.") from error
        problem = f"{service} answered with error {error.code}; try again later"
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(getattr(error, "reason", error), TimeoutError):
            problem = f"{service} timed out after {TIMEOUT_SECONDS:g} seconds; try again later"
        elif transfer.done:
            problem = f"the connection to {service} broke off; try again"
        else:
            problem = f"{service} cannot be reached; you may be offline"
    finally:
        transfer.abandoned = True
    raise FoldlensError(f"{identifier} could not be fetched: {problem}.")


class _Transfer:
    def __init__(self, url: str, name: str) -> None:
        self._url, self._name = url, name
        self.done = self.total = 0
        self.abandoned = False

    def read(self) -> bytes:
        from urllib.request import Request, urlopen

        request = Request(self._url, headers={"User-Agent": f"Foldlens/{__version__}"})
        blocks = []
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            self.total = int(response.headers.get("Content-Length", 0))
            while not self.abandoned and (block := response.read1(_BLOCK_BYTES)):
                blocks.append(block)
                self.done += len(block)
                check_size(max(self.done, self.total), self._name)
        if self.done < self.total:
            raise ConnectionError("the response was cut short")
        return b"".join(blocks)
