import csv
import gzip
import io
import shutil
import tarfile

import pytest

import foldlens
from builders import helix, trace_bytes
from foldlens.batch import indexing
from foldlens.search.library import open_library
from foldlens_app.cli.main import main

PROTEASES, DEHYDROGENASES = ["1A0J_A", "1A0L_A", "1AU8_A"], ["1A5Z_A", "1B8P_A"]


@pytest.fixture
def models(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for name in PROTEASES + DEHYDROGENASES:
        shutil.copy(examples / "enzymes" / f"{name}.pdb.gz", tmp_path / "in")
    return tmp_path / "in"


def rows(capsys, *arguments, status=0):
    capsys.readouterr()
    assert main(list(map(str, arguments))) == status
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out), delimiter="\t"))


def index(*arguments, output="x.fllib"):
    return main(["index", *map(str, arguments), "-o", output])


def held(path="x.fllib"):
    return [
        (each.file, each.chain, each.chopping, each.label) for each in open_library(path).records()
    ]


def test_hits_superpose_after_the_inputs_have_gone(models, examples, capsys):
    assert index("in", "--whole") == 0
    shutil.rmtree(models)
    query = examples / "enzymes" / "1A0J_A.pdb.gz"
    hits = rows(capsys, "search", query, "--whole", "--library", "x.fllib", "--top", 4)
    assert " ".join(list(hits[0])[:12]) == (
        "file chain domain chopping target target_chain target_chopping score coverage identity "
        "tm_score rmsd"
    )
    assert [hits[0][x] for x in ("target", "tm_score", "rmsd")] == [
        "in/1A0J_A.pdb.gz",
        "1.000",
        "0.00",
    ]
    assert [float(each["tm_score"]) > 0.8 for each in hits] == [True, True, True, False]
    assert [float(each["evalue"]) < 0.001 for each in hits] == [True, True, True, False]
    quick = rows(capsys, "search", query, "--whole", "--library", "x.fllib", "--no-superpose")
    assert [(x["target"], x["score"], x["rmsd"]) for x in quick[:4]] == [
        (x["target"], x["score"], "") for x in hits
    ]
    (result,) = foldlens.find_similar(query, "x.fllib", whole=True, top=4)
    assert [f"{each.score:.4f}" for each in result.hits] == [each["score"] for each in hits]


def test_the_built_in_library_is_searched_by_default_and_offline(models, capsys):
    hits = rows(capsys, "search", "in/1A0J_A.pdb.gz", "--top", 30)
    assert len(hits) == 60
    assert all(x["target_label"].startswith(("2.40.10.10 ", "b.47.1")) for x in hits)
    assert {each["tm_score"] for each in hits} == {""}
    for name in PROTEASES:
        (models / f"{name}.pdb.gz").rename(models / f"{name[:4].lower()}.pdb.gz")
    hits = rows(capsys, "search", "in/1a0j.pdb.gz", "--structures", "in")
    assert max(float(each["tm_score"] or 0) for each in hits) > 0.9


def test_neither_order_nor_workers_nor_steps_change_a_library(models, tmp_path, monkeypatch):
    files = sorted(f"in/{each.name}" for each in models.iterdir())
    assert index(*files, "--jobs", 1) == index(*files[::-1], "--jobs", 2, output="y.fllib") == 0
    monkeypatch.setattr(indexing, "_DOMAINS_IN_MEMORY", 3)
    assert index(*files[2:], output="z.fllib") == index(*files[:3], output="z.fllib") == 0
    assert index("y.fllib", "z.fllib", output="merged.fllib") == 0
    assert len({each.read_bytes() for each in tmp_path.glob("*.fllib")}) == 1
    assert len(list(tmp_path.iterdir())) == 5


def test_a_changed_file_replaces_its_entries_and_a_broken_one_keeps_them(models, examples, capsys):
    assert index("in", "--whole") == 0
    before = held()
    assert index(models, "./in/1A0J_A.pdb.gz", "--whole") == 0
    assert "0 added, 5 inputs unchanged" in capsys.readouterr().err
    shutil.copy(examples / "2XHE.pdb.gz", models / "1A0J_A.pdb.gz")
    (models / "1A0L_A.pdb.gz").write_text("")
    assert index("in", "--whole") == 1
    assert [each[:2] for each in held()[:2]] == [("in/1A0J_A.pdb.gz", x) for x in "AB"]
    assert held()[2:] == before[1:]
    (models / "1A0J_A.pdb.gz").write_bytes(trace_bytes(helix(8)))  # it has no domain
    assert index("in/1A0J_A.pdb.gz") == 0
    assert held() == before[1:]


def test_another_chain_of_a_file_extends_the_library(models, examples):
    for chain in "BAB":
        assert index(examples / "2XHE.pdb.gz", "--chain", chain, "--whole") == 0
    assert [each[1] for each in held()] == ["A", "B"]


def test_a_table_gives_labels_and_choppings(models, tmp_path, capsys):
    (tmp_path / "labels.csv").write_text(
        "File,Chain,Chopping,Label\nin/1A0J_A.pdb.gz,A,16-120,=first\n"
        "in/1A0J_A.pdb.gz,A,100-245,second\nin/1A5Z_A.pdb.gz,,,LDH\n"
    )
    assert index("in", "labels.csv", "--whole") == 0
    assert [each[2:] for each in held()[:2]] == [("16-120", "=first"), ("100-245", "second")]
    assert [each[3] for each in held()[2:]] == ["", "LDH", "", ""]
    hits = rows(capsys, "search", "labels.csv", "--library", "x.fllib", "--top", 1)
    assert [each["target_label"] for each in hits[:2]] == ["'=first", "second"]


def test_a_library_clusters_as_its_files_do(models, capsys):
    with tarfile.open("set.tar", "w") as archive:
        archive.add("in")
    assert index("set.tar", "--whole") == 0
    table = rows(capsys, "cluster", "x.fllib")
    assert table == rows(capsys, "cluster", "set.tar", "--whole")
    assert " ".join(list(table[0])[:6]) == "file chain domain chopping cluster representative"
    families = [sorted(x["file"][11:17] for x in table if x["cluster"] == n) for n in "12"]
    assert families == [PROTEASES, DEHYDROGENASES]
    assert table[0]["file"] == table[2]["representative"] != table[3]["representative"]
    clusters = foldlens.cluster_domains("x.fllib")
    assert [each.representative.file for each in clusters] == [table[0]["file"], table[3]["file"]]


def test_an_interrupted_run_leaves_the_library_as_it_was_and_resumes(models, tmp_path, capsys):
    foldlens.build_library("in/1A0J_A.pdb.gz", "x.fllib")
    before = (tmp_path / "x.fllib").read_bytes()

    def stop(done, total):
        if done == 2:
            raise foldlens.Cancelled

    with pytest.raises(foldlens.Cancelled):
        foldlens.build_library("in", "x.fllib", jobs=1, progress=stop)
    assert (tmp_path / "x.fllib").read_bytes() == before
    assert index("in") == 0
    assert "Resuming: 2 of 4" in capsys.readouterr().err
    assert len({each[0] for each in held()}) == 5


def test_nothing_else_is_overwritten(models, tmp_path, capsys):
    assert index("in/1A0J_A.pdb.gz") == 0
    (tmp_path / "notes.txt").write_text("mine")
    kept = {each: each.read_bytes() for each in tmp_path.rglob("*.*")}
    for output in ("notes.txt", "in/1A0L_A.pdb.gz", "in"):
        assert index("in/1A0J_A.pdb.gz", output=output) == 1
    assert main(["cluster", "x.fllib", "-o", "x.fllib"]) == 1
    assert main(["search", "in", "--library", "x.fllib", "-o", "x.fllib"]) == 1
    assert main(["domains", "in", "-o", "x.fllib"]) == 1
    assert main(["search", "in", "--library", "notes.txt"]) == 1
    assert capsys.readouterr().err.endswith("notes.txt is not a Foldlens library.\n")
    assert {each: each.read_bytes() for each in tmp_path.rglob("*.*")} == kept


def test_a_chain_too_short_to_compare_is_named_and_the_rest_kept(models, capsys):
    atoms = gzip.decompress((models / "1A0J_A.pdb.gz").read_bytes())
    (models / "table.tsv").write_text("file\tchopping\nx.pdb\t16-18\nx.pdb\t30-120\n")
    (models / "x.pdb").write_bytes(atoms)
    assert index("in/table.tsv") == 1
    assert "D1 of chain A is left out" in capsys.readouterr().err
    assert [each[2] for each in held()] == ["30-120"]
