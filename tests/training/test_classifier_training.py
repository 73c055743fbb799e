"""The classifier's whole recipe, on a corpus small enough for seconds."""

import json

import numpy as np
import pytest

from builders import trace_bytes
from foldlens.base.tables import format_table
from foldlens.classify.builtin.classifier import BuiltinClassifier
from foldlens.structure.chain import Chain
from foldlens.training.classifier.corpus import COLUMNS

pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("one_thread")

CATH = ["1.10.1.10", "1.10.1.20", "2.20.2.10", "3.30.3.10"]
SCOPE = ["a.1.1.1", "a.1.2.0", "b.2.1.1", "c.3.1.1"]
SPLITS = ["train"] * 8 + ["val"] * 8 + ["test"] * 4


def test_the_recipe_makes_a_classifier_that_tells_four_shapes_apart(tmp_path, munc18):
    from foldlens.training.classifier.__main__ import main

    rng = np.random.default_rng(0)
    shapes = [munc18.chain("A").ca[start : start + 48] for start in (20, 150, 290, 440)]
    rows = {"cath": [], "scope": []}
    for group, (split, shape) in enumerate((s, i) for s in SPLITS for i in range(4)):
        file = f"{group}.pdb"
        (tmp_path / file).write_bytes(trace_bytes(rng.normal(shapes[shape], 0.1)))
        for stem, labels in (("cath", CATH), ("scope", SCOPE)):
            rows[stem].append((f"{stem}{group}", file, "A", "1-48", labels[shape], group, split))
    for stem in rows:
        (tmp_path / f"{stem}.tsv").write_text(format_table(COLUMNS, rows[stem]))
        (tmp_path / f"{stem}-names.tsv").write_text("label\tname\n2\tSheets\n")
    (tmp_path / "chains.tsv").write_text("file\tchain\tsplit\n")

    main([str(tmp_path), str(tmp_path / "model"), "--minutes", "0.01"])

    card = json.loads((tmp_path / "model" / "card.json").read_text())
    assert card["figures"]["CATH"]["levels"]["Superfamily"]["accuracy"] == 1
    assert card["confusion"]["CATH class"]["counts"] == [[8, 0, 0], [0, 4, 0], [0, 0, 4]]
    cath, scope = BuiltinClassifier(tmp_path / "model").classify(Chain.from_trace(shapes[2]))
    assert (cath.best.code, scope.best.code) == (CATH[2], SCOPE[2])
    assert cath.levels[0].classes[0].name == "Sheets"
