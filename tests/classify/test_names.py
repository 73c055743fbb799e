import re

import pytest

from foldlens.base.tables import read_table
from foldlens.classify.answer import CATH, SCOPE
from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.classify.names import FOLDER, LONGEST, familiar_name


def table(stem):
    return {row["code"]: row["name"] for row in read_table(FOLDER / f"{stem}.tsv", ["code"]).rows}


@pytest.mark.parametrize(
    ("scheme", "code", "words"),
    [
        (CATH, "3.80.10.10", "Leucine-rich repeats"),
        (CATH, "3.30.160.60", "zinc finger"),
        (CATH, "3.30.710.10", "BTB"),
        (CATH, "2.60.40.1510", "Integrin"),
        (CATH, "1.20.80.10", "FERM"),
        (CATH, "3.10.20.90", "Ubiquitin-like"),
        (CATH, "1.10.555.10", "RhoGAP"),
        (SCOPE, "d.144.1", "Protein kinase-like"),
        (CATH, "3.40.50.99999", "Rossmann fold"),
    ],
)
def test_classes_are_called_what_biologists_call_them(scheme, code, words):
    assert words in familiar_name(scheme, code)


def test_a_users_label_has_no_familiar_name():
    assert familiar_name("my model", "3.40.50") == ""


def test_only_kinases_are_called_kinases():
    def found(code):
        lineage = (".".join(code.split(".")[:depth]) for depth in range(1, 5))
        return any("kinase" in familiar_name(CATH, each).lower() for each in lineage)

    assert all(map(found, ["1.10.510.10", "3.30.200.20", "1.10.1070.11", "3.30.70.141"]))
    assert not any(map(found, ["3.10.20.90", "1.10.555.10", "3.90.810.10", "3.40.1190.10"]))


def test_every_class_of_the_library_has_a_name_of_its_own():
    lines = builtin_classifier().library.texts.tobytes().decode().split("\n")
    codes = {line.partition("\t")[0] for line in lines} - {""}
    assert len(codes) > 10_000
    assert codes <= {*table("cath"), *table("scope")}


@pytest.mark.parametrize(("stem", "fold_dots"), [("cath", 2), ("scope", 1)])
def test_names_are_whole_and_short_and_folds_read_as_folds(stem, fold_dots):
    junk = re.compile(r";|\bChain:? [A-Z]\b|^[a-z]+ |[,( -]$|Hypothetical|automated")
    for code, name in table(stem).items():
        assert 2 < len(name) <= LONGEST and not junk.search(name), (code, name)
        assert name.endswith("fold") or code.count(".") != fold_dots, (code, name)


def test_the_tables_hold_every_model_labelled_name():
    assert table("model-labelled").items() <= (table("cath") | table("scope")).items()
