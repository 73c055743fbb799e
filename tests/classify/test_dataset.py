import shutil

import networkx as nx
import pytest

from builders import atom, pdb_bytes
from foldlens.classify.dataset import load_dataset
from foldlens.classify.hierarchy import hierarchy_sets
from foldlens.errors import FoldlensError
from foldlens.features.networks import PAPER_RULE
from foldlens.features.registry import parse_feature
from labelled import coil_bytes, write_set


def test_bad_rows_are_reported_by_number_and_the_rest_is_kept(tmp_path, examples):
    shutil.copy(examples / "2XHE.pdb.gz", tmp_path / "two.pdb.gz")
    (tmp_path / "good.pdb").write_bytes(coil_bytes(0, 0))
    (tmp_path / "empty.pdb").touch()
    rows = {
        "good.pdb;1.10;;": None,
        "gone.pdb;1.1;;": "no such file",
        "empty.pdb;1.1;;": "is empty",
        "good.pdb;;;": "no label",
        ";1.1;;": "no file",
        "good.pdb;1.1;Z;": "no protein chain Z",
        "good.pdb;1.1;A;900-999": "holds no residue",
        "two.pdb.gz;1.1;;": "different proteins (chains A, B)",
        "two.pdb.gz;1.1;A;1 – 20_31-40": None,
    }
    table = tmp_path / "labels.csv"
    table.write_text("\ufeffMy proteins\nFile;Label;Chain;Chopping\n" + "\n".join(rows))
    dataset = load_dataset(table)
    assert [(each.label, each.sample.size) for each in dataset.entries] == [
        ("1.10", 30),
        ("1.1", 30),
    ]
    expected = {line: part for line, part in enumerate(rows.values(), start=3) if part}
    assert [each.row for each in dataset.left_out] == list(expected)
    assert all(expected[each.row] in each.reason and each.failed for each in dataset.left_out)
    assert load_dataset(table, longest=True).entries[1].sample.chain == "A"


def test_sub_folders_are_classes(tmp_path):
    for name in ("a/1.pdb", "a/deep/2", "b b/1.PDB", "b b/.hidden", ".git/x.pdb", "loose.pdb"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(coil_bytes(0, 0))
    (tmp_path / "a" / "notes.txt").write_text("not a structure")
    (tmp_path / "a" / "broken.cif").write_text("nor this")
    dataset = load_dataset(tmp_path)
    assert dataset.class_counts == {"a": 2, "b b": 1}
    assert [each.file for each in dataset.left_out] == ["a/broken.cif"]
    with pytest.raises(FoldlensError, match="one sub-folder"):
        load_dataset(tmp_path / "b b")


def test_the_papers_filter_says_what_it_dropped(tmp_path):
    graphs = {
        "kept": nx.lollipop_graph(95, 5),
        "small": nx.path_graph(99),
        "split": nx.disjoint_union(nx.path_graph(60), nx.path_graph(60)),
        "tight": nx.lollipop_graph(96, 4),
    }
    (tmp_path / "class").mkdir()
    for name, graph in graphs.items():
        nx.write_edgelist(graph, tmp_path / "class" / f"{name}.edges")
    dataset = load_dataset(tmp_path).filtered(PAPER_RULE)
    assert [entry.file for entry in dataset.entries] == ["class/kept.edges"]
    assert [str(each) for each in dataset.left_out if not each.failed] == [
        "class/small.edges: It has 99 residues, fewer than 100.",
        "class/split.edges: Its network is not connected.",
        "class/tight.edges: Its network has a diameter of 5, less than 6.",
    ]


def test_narrowing(tmp_path):
    dataset = load_dataset(write_set(tmp_path, {"1.10.5": 2, "1.9.5": 1, "10.1.1": 3}))
    assert list(dataset.at_level(2).class_counts.items()) == [("1.9", 1), ("1.10", 2), ("10.1", 3)]
    assert dataset.within("1").class_counts == {"1.9.5": 1, "1.10.5": 2}
    assert dataset.with_classes_of(2).class_counts == {"1.10.5": 2, "10.1.1": 3}
    assert len(dataset.usable_for([parse_feature("GIT"), parse_feature("CSM")]).left_out) == 6


def test_sets_follow_the_papers_rule():
    sizes = {"a.1.1": 30, "a.2.1": 29, "c.2.1": 30, "c.2.2": 31, "c.2.3": 5, "d.1.1": 29}
    labels = [label for label, size in sizes.items() for _ in range(size)]
    # As in the paper, c.2 is a set although c, with one class, is none.
    assert hierarchy_sets(labels) == {"": ["a", "c"], "c.2": ["c.2.1", "c.2.2"]}


def test_a_bound_peptide_never_stands_for_the_protein(tmp_path):
    def chain(name, size, shift, step=3.8):
        return [atom("CA", "ALA", i + 1, (step * i, shift, 0), chain=name) for i in range(size)]

    for name, step in {"sound": 3.8, "collapsed": 0}.items():
        (tmp_path / name).mkdir()
        lines = [*chain("A", 30, 0, step), *chain("P", 8, 10)]
        (tmp_path / name / "complex.pdb").write_bytes(pdb_bytes(lines, "END"))
    dataset = load_dataset(tmp_path)
    assert [(each.label, each.sample.chain) for each in dataset.entries] == [("sound", "A")]
    assert "chain A" in dataset.left_out[0].reason
