"""What a structure's B column holds and, if it is a prediction, its pLDDT and PAE."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.base.files import read_file, unpack
from foldlens.errors import FoldlensError
from foldlens.structure import companions
from foldlens.structure.chain import Chain
from foldlens.structure.companions import Beside
from foldlens.structure.confidence import BColumn, guess_b_column, on_plddt_scale
from foldlens.structure.pae import Matrix, has_pairwise_table, read_array, read_pae, token_rows
from foldlens.structure.records import Source

type PaeChoice = str | Path | bool
"""A PAE file, True for the one that belongs to the model, or False for none."""


def choose_pae(pae: PaeChoice, beside: Beside) -> tuple[Beside, str | None]:
    """The `beside` and `pae_source` with which a model is read to get this PAE."""
    if isinstance(pae, bool):
        return beside, None if pae else ""
    chosen, data = Path(pae).name, read_file(pae)
    return lambda name: data if name == chosen else beside(name), chosen


class Prediction:
    """Adds pLDDT and PAE to the chains of one model, where the file or its companions have any.

    A `b_column` or `pae_source` of None is found out. An empty `pae_source` means no PAE.
    """

    def __init__(
        self,
        source: Source,
        model: int,
        chains: list[Chain],
        path: str,
        beside: Beside,
        b_column: BColumn | None,
        noted_plddt: bool,
        pae_source: str | None = None,
    ) -> None:
        self._source, self._model, self._path, self._beside = source, model, path, beside
        self._name = Path(path).name
        self.chains = chains
        self.pae: Matrix | None = None
        self.pae_source = ""
        self.companions: dict[str, bytes] = {}
        self.refusals: list[str] = []
        if pae_source != "":
            self._attempt(lambda: self._read_pae(pae_source))
        self.b_column = b_column or guess_b_column(
            source, chains, self.pae is not None, noted_plddt
        )
        column = [chain.b_factors for chain in chains]
        if self.b_column is BColumn.B_FACTOR:
            self.chains = [replace(chain, plddt=None) for chain in self.chains]
        elif np.ptp(np.concatenate(column)) == 0:
            self._attempt(self._read_plddt)
        if self.b_column is BColumn.PLDDT:
            if self.chains[0].plddt is None or np.ptp(np.concatenate(column)):
                self._set_plddt(column)
            else:  # the pLDDT that was asked for is not in the column, and exports must know
                self.b_column = BColumn.NOTHING

    def _attempt(self, read: Callable[[], None]) -> None:
        try:
            read()
        except FoldlensError as error:
            self.refusals.append(f"{str(error).rstrip('.')}, so {self._path} is read without it.")

    def _read_pae(self, chosen: str | None) -> None:
        for name, data in self._pae_files(chosen):
            matrix = read_pae(unpack(data, name), name, self._source, self._model, self.chains)
            if matrix is not None:
                self.pae, self.pae_source = matrix, name
                ends = np.cumsum([len(chain) for chain in self.chains])
                self.chains = [
                    replace(chain, pae=matrix[end - len(chain) : end, end - len(chain) : end])
                    for chain, end in zip(self.chains, ends, strict=True)
                ]
                if data is not self._source.text:
                    self.companions[name] = data
                return
        if chosen:
            raise FoldlensError(f"{chosen} holds no PAE")

    def _pae_files(self, chosen: str | None) -> Iterator[tuple[str, bytes]]:
        if chosen and (data := self._beside(chosen)) is not None:
            yield chosen, data
            return
        if has_pairwise_table(self._source):
            yield self._name, self._source.text
        names = companions.pae_names(self._name, self._keeping)
        # Any archive might have the model's name, so one is opened only if the model lists one.
        if self._source.predicted and b"associated_" in self._source.header:
            names += companions.modelcif_names(self._name)
        yield from ((name, data) for name in names if (data := self._beside(name)) is not None)

    def _keeping(self, name: str) -> bytes | None:
        if (data := self._beside(name)) is not None:
            self.companions[name] = data
        return data

    def _read_plddt(self) -> None:
        """Boltz leaves the B column at 1."""
        name = companions.plddt_name(self._name)
        if (data := self._beside(name)) is not None:
            values = read_array(data, name, "plddt").astype(np.float64).ravel()
            places = token_rows(len(values), name, self._source.records, self._model, self.chains)
            self._set_plddt([values[rows] for rows in places])
            self.companions[name] = data
        elif (listed := self._source.listed_plddt) is not None:
            origins = [(len(chain), chain.origin) for chain in self.chains]
            self._set_plddt([listed[origin.run_starts[:n]] for n, origin in origins if origin])

    def _set_plddt(self, values: list[Floats]) -> None:
        ends = np.cumsum([len(each) for each in values])
        scaled = np.split(on_plddt_scale(np.nan_to_num(np.concatenate(values))), ends[:-1])
        self.chains = [replace(a, plddt=b) for a, b in zip(self.chains, scaled, strict=True)]
