from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import helix, trace_bytes
from foldlens.domains.partition import Partition
from foldlens.domains.references import read_reference
from foldlens.domains.scoring import estimate, score, summarise
from foldlens.errors import FoldlensError
from foldlens.structure.reading import read_structure
from foldlens_app.cli.main import main
from labelled import coil_bytes


def runs(*pairs):
    return Partition([domain for domain, length in pairs for _ in range(length)])


def test_an_unpaired_domain_scores_nothing():
    result = score(runs((0, 60), (1, 40)), runs((0, 100)))
    assert result.iou == pytest.approx(0.6 * 0.6)
    assert (result.correct, result.residues_right, result.paper_rule) == (0, 0.6, False)


def test_a_tail_glued_to_a_domain_lowers_iou_but_not_the_share_of_residues():
    result = score(runs((0, 80), (-1, 20)), runs((0, 100)))
    assert (result.iou, result.correct, result.residues_right) == (0.8, 1, 1)


@pytest.mark.parametrize(("cut", "passes"), [(75, True), (76, False)])
def test_the_papers_rule_needs_three_quarters_of_the_residues(cut, passes):
    assert score(runs((0, 50), (1, 50)), runs((0, cut), (1, 100 - cut))).paper_rule is passes


def test_the_papers_rule_needs_the_right_count():
    assert not score(runs((0, 100)), runs((0, 95), (1, 5))).paper_rule


def test_no_domain_agrees_only_with_no_domain():
    nothing, whole = runs((-1, 30)), runs((0, 30))
    assert [
        score(*pair).iou for pair in [(nothing, nothing), (nothing, whole), (whole, nothing)]
    ] == [1, 0, 0]


def test_chains_of_different_lengths_are_refused():
    with pytest.raises(FoldlensError, match="different lengths"):
        score(runs((0, 5)), runs((0, 6)))


@given(st.lists(st.tuples(st.integers(-1, 2), st.integers(-1, 2)), min_size=1, max_size=40))
def test_iou_is_that_of_a_best_pairing_by_brute_force(pairs):
    truth, found = map(Partition, zip((0, 0), *pairs, strict=True))
    true_sets = [set(truth.rows(domain)) for domain in range(truth.count)]
    found_sets = [set(found.rows(domain)) for domain in range(3)]
    pairings = np.array(
        [
            [len(a & b) / len(a | b) for a, b in zip(true_sets, order, strict=False)]
            for order in permutations(found_sets)
        ]
    )
    best = pairings[pairings.sum(1) > pairings.sum(1).max() - 1e-9]
    weighted = np.average(best, axis=1, weights=[len(each) for each in true_sets])
    assert np.isclose(weighted, score(truth, found).iou).any()


def test_balanced_weighs_the_two_kinds_of_chain_equally():
    one, two = runs((0, 100)), runs((0, 50), (1, 50))
    summary = summarise([score(one, one)] * 9 + [score(two, one)])
    assert summary["balanced"].mean == pytest.approx((1 + 0.25) / 2)
    assert summary["all"].mean == pytest.approx(0.925)
    assert set(summarise([score(one, one)])) == {"single", "all"}


def test_the_interval_matches_the_normal_approximation():
    _, mean, low, high = estimate([0, 1] * 200)
    assert (mean, low, high) == pytest.approx((0.5, 0.451, 0.549), abs=0.006)


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("wild", "mutant"):
        (tmp_path / folder).mkdir()
        for name in ("a.pdb", "b.pdb"):
            (tmp_path / folder / name).write_bytes(trace_bytes(helix(100)))

    def write(predicted, reference):
        for name, rows in (("predicted.tsv", predicted), ("reference.tsv", reference)):
            (tmp_path / name).write_text("\n".join(["file\tchopping", *rows]))
        return ["score", "predicted.tsv", "reference.tsv", "--per-chain"]

    return write


def iou_column(text):
    return [line.split("\t")[4] for line in text.splitlines()[1:]]


def test_the_command_pairs_rows_by_file_name_and_counts_the_rest(tables, capsys):
    command = tables(
        ["elsewhere/a.cif\t1-100", "c.pdb\t1-9"], ["wild/a.pdb\t1-80", "wild/b.pdb\t1-9"]
    )
    assert main(command) == 0
    out, err = capsys.readouterr()
    assert iou_column(out) == ["0.800"]
    assert "1 only in the reference, 1 only in the predictions" in err


def test_files_of_one_name_pair_by_path(tables, capsys):
    command = tables(
        ["mutant/a.pdb\t1-50", "wild/a.pdb\t"], ["wild/a.pdb\t1-100", "mutant/a.pdb\t1-100"]
    )
    assert main(command) == 0
    assert iou_column(capsys.readouterr().out) == ["0.000", "0.500"]


def test_rows_for_the_domains_of_one_chain_are_joined(tables, capsys):
    rows = [f"wild/a.pdb\t{first}-{first + 24}" for first in (1, 26, 51, 76)]
    whole = ["wild/a.pdb\t1-25,26-50,51-75,76-100"]
    for pair in ((rows, whole), (whole, rows)):
        assert main(tables(*pair)) == 0
        assert iou_column(capsys.readouterr().out) == ["1.000"]


@pytest.mark.parametrize("folder", [".", "elsewhere"])
def test_a_reference_is_that_of_the_file_and_not_of_its_namesake(tables, tmp_path, folder):
    (table := tmp_path / folder / "r.tsv").parent.mkdir(exist_ok=True)
    table.write_text("file\tchopping\nwild/a.pdb\t1-40\nmutant/a.pdb\t51-100\n")
    for name, segment in (("wild", (0, 39)), ("mutant", (50, 99))):
        structure = read_structure(tmp_path / name / "a.pdb")
        found = read_reference(table, structure, structure.chain())
        assert (found.count, found.segments(0)) == (1, [segment])


def test_a_reference_for_another_protein_of_the_same_name_is_refused(tables, tmp_path):
    tables([], ["wild/a.pdb\t1-20"])
    (tmp_path / "a.pdb").write_bytes(coil_bytes(0, 0))
    structure = read_structure(tmp_path / "a.pdb")
    with pytest.raises(FoldlensError, match="another protein"):
        read_reference(tmp_path / "reference.tsv", structure, structure.chain())


def test_a_bad_row_is_reported_and_the_rest_are_scored(tables, capsys):
    command = tables(
        ["a.pdb\tnonsense", "b.pdb\t1-100"], ["wild/a.pdb\t1-100", "wild/b.pdb\t1-100"]
    )
    assert main(command) == 1
    out, err = capsys.readouterr()
    assert iou_column(out) == ["1.000"]
    assert "row 2" in err


def test_the_command_does_not_overwrite_its_input(tables, tmp_path):
    command = tables(["a.pdb\t1-100"], ["wild/a.pdb\t1-100"])
    assert main([*command, "-o", "reference.tsv"]) == 1
    assert "wild/a.pdb" in (tmp_path / "reference.tsv").read_text()


def test_the_command_replaces_a_structure_only_on_request(tables, tmp_path):
    command = [*tables(["a.pdb\t1-100"], ["wild/a.pdb\t1-100"]), "-o", "mutant/b.pdb"]
    assert main(command) == 1
    assert (tmp_path / "mutant" / "b.pdb").read_bytes() == trace_bytes(helix(100))
    assert main([*command, "--overwrite"]) == 0


def test_the_published_figures_of_chainsaw_are_reproduced(corpus, capsys):
    tables = [str(corpus / name) for name in ("peers-domains.tsv", "chains.tsv")]
    assert main(["score", *tables, "--column", "chainsaw"]) == 0
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    means = {(row[0], row[1]): row[3] for row in rows}
    assert [means["iou", kind] for kind in ("single", "multi", "balanced")] == [
        "0.945",
        "0.817",
        "0.881",
    ]
    assert means["correct", "balanced"] == "0.802"
