import csv
import io
import tarfile

import networkx as nx
import numba
import pytest

from foldlens.classify import evaluation, study
from foldlens.classify.trained import load_model
from foldlens_app.cli.common import learning
from foldlens_app.cli.main import main
from labelled import coil_bytes, random_sequence, write_set


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.fixture
def foldlens(capsys):
    def call(*arguments):
        try:
            status = main([*map(str, arguments), "--jobs", "1"])
        except SystemExit as stop:
            status = stop.code
        captured = capsys.readouterr()
        return status, rows_of(captured.out), captured.err

    return call


@pytest.fixture
def table(tmp_path):
    return write_set(tmp_path, {"1.1": 10, "1.10": 10, "=2": 10})


def test_features_of_chains_and_graphs_with_one_bad_input(foldlens, examples, tmp_path):
    nx.write_graphml(nx.complete_graph(4), tmp_path / "k4.graphml")
    (tmp_path / "trace.pdb").write_bytes(coil_bytes(0, 0))
    status, rows, errors = foldlens(
        "features", examples / "2XHE.pdb.gz", tmp_path, "--feature", "OrderedGraphlet-3"
    )
    assert (status, [row["chain"] for row in rows]) == (1, ["A", "B", ""])
    assert list(rows[2].values())[2:] == ["0", "0", "0", "4"]
    assert "trace.pdb, chain A: OrderedGraphlet-3 needs side chains" in errors


def test_the_cutoff_can_be_an_option_or_part_of_the_name(foldlens, examples):
    path = examples / "1A8O.pdb.gz"
    named = foldlens("features", path, "--feature", "OrderedGraphlet-3-4(6 Å)")
    assert named == foldlens("features", path, "--feature", "OrderedGraphlet-3-4", "--cutoff", 6)
    assert named != foldlens("features", path, "--feature", "OrderedGraphlet-3-4")


def test_train_then_classify(foldlens, table, tmp_path):
    status, rows, _ = foldlens("train", table, "-o", tmp_path / "coils.flmodel")
    assert (status, rows[0]["feature"]) == (0, "GIT+OrderedGraphlet-3-4(C-alpha 7.5 Å)")
    assert float(rows[0]["accuracy"]) > 0.9
    (tmp_path / "new.pdb").write_bytes(coil_bytes(1, 999))
    status, rows, _ = foldlens(
        "classify", tmp_path / "new.pdb", "--whole", "--model", tmp_path / "coils.flmodel"
    )
    assert status == 0
    assert "1.10" in rows[0].values()


def test_evaluate_compares_and_writes_details(foldlens, table, tmp_path):
    table.write_text(table.read_text() + "gone.pdb\t1.1\n")
    choices = "--feature", "GIT", "--feature", "AAComposition", "--folds", 3
    status, rows, errors = foldlens("evaluate", table, *choices, "--details", tmp_path / "out")
    assert (status, "row 32: gone.pdb" in errors) == (1, True)
    assert float(rows[0]["mcc"]) > 0.9 > 0.5 > float(rows[1]["mcc"])
    written = {path.stem: rows_of(path.read_text()) for path in (tmp_path / "out").iterdir()}
    right = [row["label"] == row["predicted"] for row in written["run2-predictions"]]
    assert sum(right) / 30 == pytest.approx(float(rows[1]["accuracy"]), abs=1e-4)
    assert sum(int(row[row["true"]]) for row in written["run2-confusion"]) == sum(right)
    assert [row["label"] for row in written["run1-classes"]] == ["1.1", "1.10", "'=2"]
    assert written["left-out"][0]["row"] == "32"


def test_a_reused_details_folder_holds_only_the_new_runs(foldlens, table, tmp_path):
    out, command = tmp_path / "out", ("evaluate", table, "--folds", 2, "--feature", "GIT")
    foldlens(*command, "--feature", "AAComposition", "--details", out)
    theirs = {"run3-classes.tsv": "my own\n", "notes.tsv": "true\ta\n"}
    for name, text in theirs.items():
        (out / name).write_text(text)
    foldlens(*command, "--details", out)
    ours = [f"run1-{kind}.tsv" for kind in ("classes", "confusion", "predictions")]
    assert {path.name for path in out.iterdir()} == {
        "comparison.tsv",
        "left-out.tsv",
        *ours,
        *theirs,
    }


def test_embedding_is_scored_only_on_rows_new_to_its_network(
    foldlens, table, tmp_path, monkeypatch
):
    new = {random_sequence(seed) for seed in range(0, 30, 3)}
    monkeypatch.setattr(evaluation, "is_new_to_network", new.__contains__)
    command = "evaluate", table, "--folds", 3, "--feature", "Embedding+GIT", "--feature"
    _, (learned, plain), said = foldlens(*command, "AAComposition", "--details", tmp_path / "out")
    assert (learned["scored"], plain["scored"], "only on the 10 new" in said) == ("10", "30", True)
    assert learned["accuracy"] == learned["new_accuracy"]
    rows = rows_of((tmp_path / "out" / "run2-predictions.tsv").read_text())[::3]
    right = sum(row["label"] == row["predicted"] for row in rows)
    assert float(plain["new_accuracy"]) == pytest.approx(right / 10)
    new.clear()
    learned = foldlens(*command, "GIT")[1][0]
    assert (learned["scored"], learned["accuracy"], learned["mcc"]) == ("0", "", "")


@pytest.mark.parametrize("command", ["features", "evaluate", "train"])
def test_a_pae_file_is_replaced_only_on_request(foldlens, table, tmp_path, command):
    (pae := tmp_path / "x.json").write_text(content := '{"pae": [[0]]}')
    source = tmp_path / "0.pdb" if command == "features" else table
    arguments = command, source, "--feature", "GIT", "-o"
    assert foldlens(*arguments, pae)[0] != 0
    assert pae.read_text() == content
    assert foldlens(*arguments, pae, "--overwrite")[0] == 0
    assert pae.read_bytes() != content.encode()
    assert "is an input" in foldlens(*arguments, tmp_path / "0.pdb", "--overwrite")[2]


def test_the_output_of_features_serves_as_a_table_of_values(foldlens, table, tmp_path):
    foldlens("features", tmp_path, "--feature", "GIT", "-o", tmp_path / "own.tsv")
    own = foldlens("evaluate", table, "--feature-table", tmp_path / "own.tsv", "--folds", 3)[1]
    computed = foldlens("evaluate", table, "--feature", "GIT", "--folds", 3)[1]
    assert (own[0]["feature"], own[0]["mcc"]) == ("Table", computed[0]["mcc"])


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--folds", 11], 1, "cannot fill 11 folds"),
        (["--folds", 2, "--smote"], 1, "cannot give SMOTE"),
        (["--feature", "CSM"], 1, "needs side chains"),
        (["--within", "7"], 1, "no label that starts with 7"),
        (["-o", "labels.tsv"], 1, "is an input"),
        (["-o", "0.pdb"], 1, "is an input"),
        (["-o", "nowhere/model"], 1, "folder that exists"),
        (["--feature", "Gauss"], 2, "no feature"),
        (["--cutoff", "nan"], 2, "cutoff must be"),
        (["--folds", 1], 2, "2 or more"),
    ],
)
def test_refusals_come_before_any_feature_is_computed(
    foldlens, table, monkeypatch, options, status, message
):
    monkeypatch.chdir(table.parent)
    monkeypatch.setattr(evaluation, "extract", None)
    found, _, errors = foldlens("train", table, "-o", "model", *options)
    assert (found, message in errors) == (status, True)
    assert not (table.parent / "model").exists()


def test_a_study_covers_every_set_and_resumes(foldlens, tmp_path, monkeypatch):
    table = write_set(tmp_path, {"a.1": 6, "a.2": 6, "b.1": 6, "b.2": 2})
    options = "--feature", "GIT", "--feature", "AAComposition", "--no-filter", "--folds", 3
    command = "study", table, *options, "--min-class-size", 6, "-o", tmp_path / "out"
    status, summary, _ = foldlens(*command)
    assert (status, summary[0]["sets"]) == (0, "2")
    assert {row["approach"] for row in summary[:2]} == {"GIT", "GIT*"}
    sets = rows_of((tmp_path / "out" / "sets.tsv").read_text())
    assert {(row["set"], row["structures"]) for row in sets} == {
        ("labels", "20"),
        ("labels a", "12"),
    }
    tests = rows_of((tmp_path / "out" / "significance.tsv").read_text())
    assert [(row["approach"][:3], row["q"]) for row in tests[:2]] == [("GIT", "0.5"), ("AAC", "1")]
    monkeypatch.setattr(study, "out_of_fold", None)
    assert foldlens(*command)[1] == summary
    with pytest.raises(TypeError):  # other settings are not answered from the cache
        foldlens(*command, "--folds", 2)


def test_a_model_of_whole_chains_is_given_whole_chains(foldlens, examples, tmp_path):
    model, enzymes = tmp_path / "enzymes.flmodel", examples / "enzymes"
    hint = foldlens("train", enzymes / "enzymes.tsv", "--folds", 2, "-o", model)[2]
    assert "--whole" in hint
    command = "classify", enzymes / "1EMD_A.pdb.gz", "--model", model
    _, domains, note = foldlens(*command, "-k", 2)
    _, whole, no_note = foldlens(*command, "--whole")
    calls = [(row["model_best"], row["model_probability"]) for row in domains + whole]
    assert calls == [calls[-1]] * 3
    assert ("whole chains" in note, "whole chains" in no_note) == (True, False)


@pytest.mark.parametrize(
    ("name", "chain", "chopping"), [("1A8O.pdb.gz", "A", ""), ("2XHE.pdb.gz", "A", "1-130")]
)
def test_a_model_of_domains_is_given_domains(foldlens, examples, tmp_path, name, chain, chopping):
    """They may be cut out by a chopping, or come in files of their own."""
    rows = "".join(f"{examples / name},{label},{chain},{chopping}\n" for label in "aabb")
    (tmp_path / "labels.csv").write_text(f"file,label,chain,chopping\n{rows}")
    model = tmp_path / "mine.flmodel"
    foldlens("train", tmp_path / "labels.csv", "--plain-folds", "--folds", 2, "-o", model)
    assert not load_model(model).whole_chains


def test_a_model_replaces_only_a_model(foldlens, table, tmp_path):
    for name, content in {"other.pdb": coil_bytes(0, 99), "notes.tsv": b"a\tb\n"}.items():
        (tmp_path / name).write_bytes(content)
        status, _, errors = foldlens("train", table, "-o", tmp_path / name)
        assert status and "is not replaced" in errors
        assert (tmp_path / name).read_bytes() == content
    for _ in range(2):
        assert foldlens("train", table, "--folds", 2, "-o", tmp_path / "model")[0] == 0


@pytest.mark.parametrize("command", ["features", "evaluate"])
def test_a_table_never_replaces_a_structure(foldlens, table, tmp_path, command):
    (other := tmp_path / "other.pdb").write_bytes(coil_bytes(0, 99))
    source = table if command == "evaluate" else tmp_path / "0.pdb"
    assert foldlens(command, source, "--feature", "GIT", "-o", other)[0] == 1
    assert other.read_bytes() == coil_bytes(0, 99)


def test_features_reads_what_domains_reads(foldlens, table, tmp_path):
    (folder := tmp_path / "mixed").mkdir()
    with tarfile.open(folder / "two.tar.gz", "w:gz") as archive:
        for name in ("1.pdb", "0.pdb"):
            archive.add(tmp_path / name, name)
    (folder / "d1abca_").write_bytes(coil_bytes(0, 0))
    (folder / "run.sh").write_text("echo")
    status, rows, _ = foldlens("features", folder, "--feature", "GIT")
    files = [row.pop("file") for row in rows]
    assert (status, files) == (0, [row["file"] for row in foldlens("domains", folder)[1]])
    assert rows[0] == rows[2] != rows[1]


def test_an_archive_of_classes_trains_as_its_table_does(foldlens, table, tmp_path):
    with tarfile.open(tmp_path / "set.tgz", "w:gz") as archive:
        for number in range(30):
            archive.add(tmp_path / f"{number}.pdb", f"set/{'abc'[number // 10]}/{number:02}.pdb")
    named = "".join(
        f"set.tgz/set/{'abc'[n // 10]}/{n:02}.pdb,{'abc'[n // 10]}\n" for n in range(30)
    )
    (tmp_path / "members.csv").write_text(f"file,label\n{named}")
    runs = [
        foldlens("evaluate", each, "--feature", "AAComposition", "--folds", 3)[1][0]
        for each in (table, tmp_path / "set.tgz", tmp_path / "members.csv")
    ]
    assert {(run["classes"], run["mcc"]) for run in runs} == {("3", runs[0]["mcc"])}


def test_a_cutoff_that_a_name_overrides_is_pointed_out(foldlens, examples):
    command = "features", examples / "1A8O.pdb.gz", "--cutoff", 5, "--feature"
    assert "5 Å is not used" in foldlens(*command, "OrderedGraphlet-3(6A)")[2]
    assert "not used" not in foldlens(*command, "OrderedGraphlet-3")[2]


def test_compiling_is_announced_once(capsys):
    learning._announce_compilation.cache_clear()
    with learning.progress_bar("Features"):
        assert [numba.njit(lambda: 1)() for _ in range(2)] == [1, 1]
    assert capsys.readouterr().err.count("Compiling") == 1
