"""What predictors call the files that they write beside a model. The one table of their names."""

import json
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from foldlens.base.files import PACKED_ENDINGS, unpack
from foldlens.errors import FoldlensError
from foldlens.structure.formats import file_stem

type Beside = Callable[[str], bytes | None]
"""Gives the content of the file of that name in a model's folder, or None if there is none."""


class Convention(NamedTuple):
    predictor: str
    model: str
    """A pattern for the model's whole name, less its extensions."""
    pae: str
    """The PAE file's name, with the pattern's groups in braces."""


CONVENTIONS = (
    Convention("AlphaFold DB", r"(.*)-model_(v\d+)", "{0}-predicted_aligned_error_{1}.json"),
    Convention("AlphaFold 2", r"(?:un)?relaxed_(model_.*)", "pae_{0}.json"),
    Convention("ColabFold", r"(.*)_(?:un)?relaxed_(.*)", "{0}_scores_{1}.json"),
    Convention(
        "ColabFold before 1.5", r"(.*)_(?:un)?relaxed_(.*)", "{0}_unrelaxed_{1}_scores.json"
    ),
    Convention(
        "ColabFold, best model",
        r"(.*)_(?:un)?relaxed_rank_0*1(?:_.*)?",
        "{0}_predicted_aligned_error_v1.json",
    ),
    Convention("AlphaFold 3 server", r"(.*)_model_(\d+)", "{0}_full_data_{1}.json"),
    Convention("AlphaFold 3", r"(.*_|)model", "{0}confidences.json"),
    Convention("Protenix", r"(.*)_sample_(\d+)", "{0}_full_data_sample_{1}.json"),
    Convention("Protenix", r"(.*)_seed_\d+_sample_(\d+)", "{0}_full_data_sample_{1}.json"),
    Convention("Chai-1", r"(.*)pred(\.(?:rank|model_idx)_\d+)", "{0}pae{1}.npy"),
    Convention("Chai-1", r"(.*)pred(\.(?:rank|model_idx)_\d+)", "{0}pae{1}.npz"),
    Convention("Chai-1", r"(.*)pred(\.(?:rank|model_idx)_\d+)", "{0}scores{1}.json"),
    Convention("Boltz", r"(.*)", "pae_{0}.npz"),
    Convention("AlphaLink2", r"(.*)", "pae_{0}.json"),
    Convention("Any", r"(.*)", "{0}_pae.json"),
    Convention("Any", r"(.*)", "{0}.json"),
)
_PAIRWISE_TABLE = "_local_pairwise_qa"
# AlphaFold 2 renames its models by rank, and only this file says which each one was.
_RANKED, _RANKING = re.compile(r"ranked_(\d+)"), "ranking_debug.json"
_PATTERNS = [re.compile(each.model, re.DOTALL) for each in CONVENTIONS]


def pae_names(model_name: str, beside: Beside = lambda name: None) -> list[str]:
    """The names that a model's PAE file may have, the likeliest first."""
    stem = file_stem(model_name)
    names = [
        convention.pae.format(*found.groups())
        for convention, pattern in zip(CONVENTIONS, _PATTERNS, strict=True)
        if (found := pattern.fullmatch(stem))
    ]
    return _packed_or_not([*_name_by_rank(stem, beside), *names])


def modelcif_names(model_name: str) -> list[str]:
    """The names of the file that a ModelCIF model sets its PAE aside in."""
    stem = file_stem(model_name)
    if "cif" not in model_name[len(stem) :].lower():
        return []
    return [*_packed_or_not([f"{stem}{_PAIRWISE_TABLE}.cif"]), f"{stem}.zip"]


def plddt_name(model_name: str) -> str:
    """The name of Boltz's pLDDT file for a model."""
    return f"plddt_{file_stem(model_name)}.npz"


def companion_names(model_name: str, siblings: Callable[[], Iterable[str]] = list) -> list[str]:
    """Every file that reading a model may ask for. Only a rank makes it list the `siblings`."""
    names = [*pae_names(model_name), *modelcif_names(model_name), plddt_name(model_name)]
    if _RANKED.fullmatch(file_stem(model_name)):
        names += _packed_or_not([_RANKING])
        names += sorted(each for each in siblings() if re.match(r"pae_.*\.json", each))
    return names


def is_pairwise_table(name: str) -> bool:
    """Whether this is ModelCIF's companion file: named like a structure, but with no atoms."""
    return file_stem(name).endswith(_PAIRWISE_TABLE)


def _packed_or_not(names: Iterable[str]) -> list[str]:
    return [
        name + ending
        for name in names
        for ending in (("",) if name.endswith(".npz") else ("", *PACKED_ENDINGS))
    ]


def _name_by_rank(stem: str, beside: Beside) -> list[str]:
    if not (rank := _RANKED.fullmatch(stem)):
        return []
    for name in _packed_or_not([_RANKING]):
        if (data := beside(name)) is not None:
            try:
                model = json.loads(unpack(data, name))["order"][int(rank[1])]
                if not re.fullmatch(r"[\w.+-]+", model):
                    raise ValueError("not a name in this folder")
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                raise FoldlensError(f"{name} does not say which model is {stem}") from error
            return [f"pae_{model}.json"]
    return []
