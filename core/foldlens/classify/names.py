"""What biologists call each class of CATH and SCOPe."""

from functools import cache

from foldlens.classify.schemes import scheme_named
from foldlens_resources import ROOT

FOLDER = ROOT / "names"
LONGEST = 72


def familiar_name(scheme: str, code: str) -> str:
    """A short name for a class at any level. Empty for a scheme that is a user's own."""
    names = _names(scheme)
    while code and code not in names:  # a class newer than the table reads as its parent
        code = code.rpartition(".")[0]
    return names.get(code, "")


@cache
def _names(scheme: str) -> dict[str, str]:
    if (known := scheme_named(scheme)) is None:
        return {}
    lines = (FOLDER / f"{known.key}.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines[1:])
