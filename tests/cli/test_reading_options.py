import csv
import io
import json
import zipfile

import numpy as np
import pytest

from builders import helix, pdb_bytes, trace_bytes
from foldlens.structure.reading import read_structure
from foldlens_app.cli.main import main


@pytest.fixture
def rows(capsys):
    def run(*arguments):
        assert main(list(map(str, arguments))) == 0
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out), delimiter="\t"))

    return run


@pytest.fixture
def capsid(examples):
    return read_structure(examples / "1A8O.pdb.gz").chain().ca


@pytest.fixture
def model(capsid, tmp_path):
    """A prediction with a doubtful loop, and a PAE file beside it."""
    plddt = np.full(70, 90.0)
    plddt[30:36] = 65
    (tmp_path / "x.pdb").write_bytes(trace_bytes(capsid, plddt, ["TITLE     ALPHAFOLD PREDICTION"]))
    (tmp_path / "x.json").write_text(json.dumps({"pae": np.ones((70, 70)).tolist()}))
    return tmp_path / "x.pdb"


@pytest.mark.parametrize("zipped", [False, True])
def test_what_was_read_is_reported_and_can_be_overridden(zipped, rows, model, tmp_path):
    if zipped:
        with zipfile.ZipFile(model := tmp_path / "x.zip", "w") as archive:
            for name in ("x.pdb", "x.json"):
                archive.write(tmp_path / name, name)
    second = np.arange(70) >= 36
    parted = np.where(second[:, None] == second, 2, 28)
    (tmp_path / "other.json").write_text(json.dumps({"pae": parted.tolist()}))
    splits = []
    for options, expected in (
        ([], ("pLDDT", "x.json")),
        (["--pae", tmp_path / "other.json"], ("pLDDT", "other.json")),
        (["--pae", "none", "--b-column", "B-factor"], ("B-factor", "")),
    ):
        (row,) = rows("domains", model, *options)
        assert (row["b_column"], row["pae"]) == expected
        splits.append((row["chopping"], row["confidence"]))
    assert splits[0] != splits[1]


def test_one_pae_file_is_not_for_many_models(model, examples):
    with pytest.raises(SystemExit, match="2"):
        main(["domains", str(model), str(examples / "1A8O.pdb.gz"), "--pae", "x.json"])


def test_a_cut_off_trims_choppings_as_it_trims_exported_domains(rows, model, examples, tmp_path):
    (chain,) = rows("domains", model, "-k", 1, "--min-plddt", 70)
    (domain,) = rows("classify", model, "-k", 1, "--min-plddt", 70)
    assert chain["chopping"] == domain["chopping"] == "1-30_37-70"
    rows("export", model, "-k", 1, "--min-plddt", 70, "--per-domain", "-o", tmp_path / "y.pdb")
    assert len(read_structure(tmp_path / "y_A_D1.pdb").chain()) == int(domain["residues"]) == 64
    assert rows("domains", model, "--min-plddt", 95)[0]["domains"] == "0"
    crystal = examples / "1A8O.pdb.gz"
    assert rows("domains", crystal, "--min-plddt", 70) == rows("domains", crystal)
    with pytest.raises(SystemExit, match="2"):
        main(["domains", str(model), "--min-plddt", "0.7"])


def test_another_model_of_an_ensemble_can_be_chosen(rows, capsid, tmp_path, capsys):
    first, second = (trace_bytes(each).decode().splitlines()[:-1] for each in (capsid, helix(70)))
    path = tmp_path / "x.pdb"
    path.write_bytes(
        pdb_bytes("MODEL        1", first, "ENDMDL", "MODEL        2", second, "ENDMDL")
    )
    (tmp_path / "second.pdb").write_bytes(pdb_bytes(second, "END"))
    found = [
        rows("domains", *arguments)[0]["confidence"]
        for arguments in ([path], [path, "--ensemble-model", 2], [tmp_path / "second.pdb"])
    ]
    assert found[0] != found[1] == found[2]
    vectors = [
        rows("features", *arguments, "--feature", "GIT")[0] | {"file": ""}
        for arguments in ([path], [path, "--ensemble-model", 2], [tmp_path / "second.pdb"])
    ]
    assert vectors[0] != vectors[1] == vectors[2]
    for command in (["domains"], ["features", "--feature", "GIT"]):
        assert main([*command, str(path), "--ensemble-model", "3"]) == 1
        assert "has no model 3" in capsys.readouterr().err


def test_each_side_of_a_comparison_is_read_as_chosen(rows, capsid, examples, tmp_path, capsys):
    doubtful, crystal = tmp_path / "doubtful.pdb", examples / "1A8O.pdb.gz"
    doubtful.write_bytes(trace_bytes(capsid, np.linspace(10, 25, 70)))
    for paths, option in (((doubtful, crystal), "--"), ((crystal, doubtful), "--target-")):
        assert rows("compare", *paths, f"{option}b-column", "b-factor")
        assert not rows("compare", *paths, f"{option}b-column", "plddt")
        main(["compare", *map(str, paths), f"{option}pae", "missing.json"])
        assert "missing.json" in capsys.readouterr().err


def test_a_modelcif_companion_is_not_taken_for_a_broken_structure(rows, model, tmp_path):
    (tmp_path / "y_local_pairwise_qa.cif").write_text("data_y\n#\n")
    with zipfile.ZipFile(tmp_path / "y.zip", "w") as archive:
        archive.writestr("y_local_pairwise_qa.cif", "data_y\n#\n")
    assert [row["file"] for row in rows("domains", tmp_path)] == [str(model)]
