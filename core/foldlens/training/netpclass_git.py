"""Fit the scaling of the GIT feature.

    python -m foldlens.training.netpclass_git CORPUS/cath.tsv

Each integral's root mean square is modelled as factor · residues ** exponent. New numbers change
the feature: raise its revision in `features/kinds.py`, so that old models and caches are not mixed.
"""

import argparse
import json

import numpy as np

from foldlens.base.output import write_file
from foldlens.base.tables import read_table
from foldlens.features.gauss import NAMES, SCALING_FILE, gauss_integrals
from foldlens.features.samples import cut_out
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure

DOMAINS, SIZE_BINS = 1500, 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    table = read_table(parser.parse_args().table, ["file", "chain", "chopping", "group", "split"])
    rows = list({row["group"]: row for row in table.rows if row["split"] == "train"}.values())
    found = []
    for index in np.random.default_rng(0).permutation(len(rows))[:DOMAINS]:
        row = rows[index]
        domain = cut_out(read_structure(table.locate(row["file"])), row["chain"], row["chopping"])
        assert isinstance(domain, Chain)
        found.append(gauss_integrals(domain.ca))
    bins = np.array_split(np.array(sorted(found, key=lambda values: values[0])), SIZE_BINS)
    typical = np.log([np.sqrt(np.mean(each**2, axis=0)) for each in bins])
    exponents, intercepts = np.polyfit(typical[:, 0], typical, 1)
    scaling = {
        name: [float(f"{np.exp(intercept):.4g}"), round(exponent, 3)]
        for name, intercept, exponent in zip(NAMES, intercepts, exponents, strict=True)
    }
    card = {"fitted_on": f"{len(found)} CATH training domains, one a group", "scaling": scaling}
    write_file(SCALING_FILE, json.dumps(card, indent=1) + "\n")


if __name__ == "__main__":
    main()
