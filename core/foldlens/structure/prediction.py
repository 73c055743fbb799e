"""What a structure's B column holds and, if it is a prediction, its pLDDT and PAE."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices
from foldlens.base.files import unpack
from foldlens.errors import FoldlensError
from foldlens.structure import companions
from foldlens.structure.chain import Chain
from foldlens.structure.companions import Beside
from foldlens.structure.confidence import BColumn, guess_b_column, on_plddt_scale
from foldlens.structure.records import Source


class Prediction:
    """Adds pLDDT and PAE to the chains of one model, where the file or its companions have any."""

    def __init__(
        self,
        source: Source,
        model: int,
        chains: list[Chain],
        path: str,
        beside: Beside,
        b_column: BColumn | None,
        noted_plddt: bool,
    ) -> None:
        self._source, self._model, self._path, self._beside = source, model, path, beside
        self.chains = chains
        self.pae: NDArray[np.float32] | None = None
        self.pae_source = ""
        self.companions: dict[str, bytes] = {}
        self.refusals: list[str] = []
        self._attempt(self._read_pae)
        b_column = b_column or (BColumn.PLDDT if noted_plddt else None)
        self.b_column = b_column or guess_b_column(
            source, chains, Path(path).name, self.pae is not None
        )
        if self.b_column is BColumn.PLDDT:
            self._set_plddt([chain.b_factors for chain in chains])
        elif self.b_column is BColumn.NOTHING:
            self._attempt(self._read_plddt)

    def _attempt(self, read: Callable[[str], None]) -> None:
        try:
            read(Path(self._path).name)
        except FoldlensError as error:
            self.refusals.append(f"{str(error).rstrip('.')}, so {self._path} is read without it.")

    def _read_pae(self, model_name: str) -> None:
        for name in companions.pae_names(model_name):
            data = self._beside(name)
            matrix = None if data is None else companions.read_pae(unpack(data, name), name)
            if data is not None and matrix is not None:
                rows = np.concatenate(self._rows(len(matrix), name))
                self.pae, self.pae_source = matrix[np.ix_(rows, rows)], name
                ends = np.cumsum([len(chain) for chain in self.chains])
                self.chains = [
                    replace(chain, pae=self.pae[end - len(chain) : end, end - len(chain) : end])
                    for chain, end in zip(self.chains, ends, strict=True)
                ]
                self.companions[name] = data
                return

    def _read_plddt(self, model_name: str) -> None:
        name = companions.plddt_name(model_name)
        if (data := self._beside(name)) is not None:
            values = companions.read_array(data, name, "plddt").astype(np.float64).ravel()
            self._set_plddt([values[rows] for rows in self._rows(len(values), name)])
            self.companions[name] = data
        elif (listed := self._source.listed_plddt) is not None:
            origins = [(len(chain), chain.origin) for chain in self.chains]
            self._set_plddt([listed[origin.run_starts[:n]] for n, origin in origins if origin])

    def _set_plddt(self, values: list[Floats]) -> None:
        ends = np.cumsum([len(each) for each in values])
        scaled = np.split(on_plddt_scale(np.nan_to_num(np.concatenate(values))), ends[:-1])
        self.chains = [replace(a, plddt=b) for a, b in zip(self.chains, scaled, strict=True)]

    def _rows(self, size: int, name: str) -> list[Indices]:
        return companions.token_rows(size, name, self._source.records, self._model, self.chains)
