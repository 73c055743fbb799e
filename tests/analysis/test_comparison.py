"""Comparing two structures, through the API and the command."""

import csv
import io
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from Bio import AlignIO
from Bio.PDB import PDBParser
from scipy.spatial.transform import Rotation

import foldlens
from builders import chain_bytes, trace_bytes
from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.comparison import compare_structures
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.structure.reading import read_structure
from foldlens_app.cli.main import main

CHOPPING = "22-163,164-333"
AXIS = np.array([2, -1, 2]) / 3
ELSEWHERE = Rotation.from_rotvec([1, 2, -0.5])


def write(path, **chains):
    path.write_bytes(chain_bytes(**chains))
    return path


def bent(chain, degrees):
    """Turned about an axis through residue 164, and then put somewhere else."""
    ca, first = chain.ca.copy(), chain.labels.index("164")
    ca[first:] = Rotation.from_rotvec(np.radians(degrees) * AXIS).apply(ca[first:] - ca[first])
    ca[first:] += chain.ca[first]
    return replace(chain, ca=ELSEWHERE.apply(ca) + 30)


@pytest.fixture(scope="module")
def enzyme(examples):
    return examples / "enzymes" / "1A5Z_A.pdb.gz"


@pytest.fixture(scope="module")
def chain(enzyme):
    return foldlens.read(enzyme).chain()


@pytest.fixture
def command(capsys):
    def run(*arguments):
        status = main(["compare", *map(str, arguments)])
        output, messages = capsys.readouterr()
        return status, list(csv.DictReader(io.StringIO(output), delimiter="\t")), messages

    return run


def split(source, chopping, name=None):
    return foldlens.analyse(source, name, chopping=chopping, model=None)


@pytest.mark.parametrize("degrees", [12, 40, 150])
def test_a_known_bend_is_measured_with_its_axis(enzyme, chain, tmp_path, degrees):
    other = write(tmp_path / "bent.pdb", A=bent(chain, degrees))
    found = foldlens.compare(split(enzyme, CHOPPING), split(other, CHOPPING), on="D1")
    still, turned = map(found.movement, found.pairs)
    assert (still.rotation, still.has_axis) == (pytest.approx(0, abs=1e-3), False)
    assert turned.rotation == pytest.approx(degrees, abs=0.01)
    assert turned.hinge.direction == pytest.approx(AXIS, abs=1e-3)
    first = chain.labels.index("164")
    assert np.cross(turned.hinge.point - chain.ca[first], AXIS) == pytest.approx(0, abs=0.02)
    arms = np.linalg.norm(np.cross(chain.ca - chain.ca[first], AXIS), axis=1)
    expected = 2 * arms * np.sin(np.radians(degrees) / 2) * (np.arange(len(chain)) >= first)
    assert found.deviations(found.chains[0]) == pytest.approx(expected, abs=0.01)
    arm = np.linalg.norm(np.cross(chain.ca[first:].mean(axis=0) - chain.ca[first], AXIS))
    assert turned.shift == pytest.approx(2 * arm * np.sin(np.radians(degrees) / 2), abs=0.01)

    back = found.on("A:D2").movement(found.pairs[0])
    assert back.rotation == pytest.approx(degrees, abs=0.01)
    assert back.hinge.direction == pytest.approx(-AXIS, abs=1e-3)
    assert found.on("whole").reference.fit.tm_score < 0.99


def test_the_finer_of_two_automatic_splits_serves_both(enzyme, chain, tmp_path):
    closed, opened = (
        foldlens.read(enzyme),
        foldlens.read(write(tmp_path / "b.pdb", A=bent(chain, 50))),
    )
    one, two = Partition.whole(len(chain)), parse_chopping(CHOPPING, chain)

    def compared(method):
        first = ChainAnalysis(closed.chain(), Split(one), method, ())
        second = ChainAnalysis(opened.chain(), Split(two), "auto", ())
        return compare_structures(closed, [first], opened, [second])

    found = compared("auto")
    assert [each.query.chopping for each in found.pairs] == CHOPPING.split(",")
    assert max(found.movement(each).rotation for each in found.pairs) == pytest.approx(50, abs=0.1)
    assert "take the domains of b." in found.notes[0]
    assert [each.target.chopping for each in compared("manual").pairs] == ["22-333"]


def test_domains_pair_by_shape_in_any_order_and_the_rest_are_listed(
    examples, enzyme, chain, tmp_path
):
    malate = foldlens.read(examples / "enzymes" / "1BMD_A.pdb.gz").chain()
    protease = foldlens.read(examples / "enzymes" / "1A0J_A.pdb.gz").chain()
    swapped = malate.take(np.r_[153 : len(malate), 0:153])
    swapped = replace(swapped, numbers=np.arange(len(swapped)), insertion_codes=[""] * len(swapped))
    path = write(tmp_path / "other.pdb", A=swapped, B=protease)
    other = split(read_structure(path, literal=True), "0-173,174-326", "A")
    other.chains["B"] = foldlens.analyse(other.structure, "B", k=1, model=None).chains["B"]
    found = foldlens.compare(split(enzyme, CHOPPING), other)
    assert [(x.query.name, x.target.name) for x in found.pairs] == [("D1", "D2"), ("D2", "D1")]
    assert [each.chain.key for each in found.target_unpaired] == ["B"]
    assert not found.unpaired

    found.export_alignment(tmp_path / "out.fasta")
    alignments = list(AlignIO.parse(tmp_path / "out.fasta", "fasta", seq_count=2))
    for (first, second), pair in zip(alignments, found.pairs, strict=True):
        assert str(first.seq).replace("-", "") == pair.query.sequence
        assert sum("-" not in each for each in zip(first, second, strict=True)) == len(pair.rows)
    found.export_table(tmp_path / "out.tsv")
    rows = list(csv.DictReader((tmp_path / "out.tsv").open(), delimiter="\t"))
    assert [(row["chain"], row["target_chain"]) for row in rows] == [("A", "A")] * 2 + [("", "B")]


def test_copies_pair_by_where_they_lie_not_by_name(chain, tmp_path):
    copies = [
        replace(chain, ca=Rotation.from_rotvec([0, 0, turn]).apply(chain.ca) + shift)
        for turn, shift in ((0, 0), (1, 90), (2, -70))
    ]
    first = write(tmp_path / "a.pdb", A=copies[0], B=copies[1], C=copies[2])
    second = write(tmp_path / "b.pdb", A=copies[0], B=copies[2], C=copies[1])
    found = foldlens.compare(first, second, k=2)
    names = [each.query.chain.key + each.target.chain.key for each in found.pairs]
    assert names == ["AA", "AA", "BC", "BC", "CB", "CB"]
    assert max(found.movement(each).shift for each in found.pairs) < 0.01


def test_a_large_complex_is_paired_from_a_shortlist(examples, tmp_path):
    paths = sorted((examples / "enzymes").glob("*.gz"))[:11]
    chains = dict(zip("ABCDEFGHIJK", (foldlens.read(x).chain() for x in paths), strict=True))
    first = write(tmp_path / "a.pdb", **chains)
    second = write(tmp_path / "b.pdb", **dict(zip("KJIHGFEDCBA", chains.values(), strict=True)))
    found = foldlens.compare(first, second, whole=True)
    assert "".join(each.target.chain.key for each in found.pairs) == "KJIHGFEDCBA"


def test_the_command_gives_the_contracted_columns(command, enzyme, chain, tmp_path):
    status, rows, _ = command(enzyme, write(tmp_path / "b.pdb", B=bent(chain, 30)), "-k", 2)
    assert status == 0
    assert " ".join(rows[0]).startswith(
        "chain domain target_chain target_domain tm_score target_tm_score rmsd aligned identity "
        "rotation"
    )
    assert {row["target_chain"] for row in rows} == {"B"}
    assert sorted(float(row["rotation"]) for row in rows) == pytest.approx([0, 30], abs=2)


def test_unrelated_chains_have_no_pair_unless_taken_whole(command, examples, enzyme):
    status, rows, messages = command(enzyme, examples / "enzymes" / "1A0J_A.pdb.gz")
    assert (status, rows) == (0, [])
    assert "No domains match" in messages and "Unpaired in" in messages
    (row,) = command(enzyme, examples / "enzymes" / "1A0J_A.pdb.gz", "--whole")[1]
    assert float(row["tm_score"]) < 0.35


@pytest.mark.parametrize("ending", ["pdb", "cif", "cif.gz"])
def test_superposed_coordinates_land_on_the_query(command, examples, tmp_path, ending):
    original = gemmi.read_structure(str(examples / "1A8O.pdb.gz"))
    original[0][0][0][0].aniso = gemmi.SMat33f(0.5, 0.2, 0.1, 0, 0, 0)
    moved = original.clone()
    turn = gemmi.Transform(gemmi.Mat33(ELSEWHERE.as_matrix().tolist()), gemmi.Vec3(9, 8, 7))
    moved[0].transform_pos_and_adp(turn)
    moved.write_pdb(str(tmp_path / "moved.pdb"))
    out = tmp_path / f"out.{ending}"
    for _ in range(2):  # its own output may be replaced
        assert (
            command(examples / "1A8O.pdb.gz", tmp_path / "moved.pdb", "--superposed", out)[0] == 0
        )
    written = gemmi.read_structure(str(out))
    places = [
        np.array([x.atom.pos.tolist() for x in each[0].all()]) for each in (written, original)
    ]
    assert places[0] == pytest.approx(places[1], abs=0.003)  # water too
    assert written[0][0][0][0].aniso.u11 == pytest.approx(0.5, abs=1e-3)
    assert not written.cell.is_crystal()
    assert not foldlens.read(out).refusals


def test_no_output_replaces_a_structure(command, enzyme, chain, tmp_path):
    other, third = write(tmp_path / "b.pdb", A=chain), write(tmp_path / "c.pdb", A=chain)
    before = other.read_bytes()
    for options in (["--superposed", other, "--overwrite"], ["--superposed", third], ["-o", third]):
        status, rows, messages = command(enzyme, other, *options)
        assert (status, rows) == (1, []) and "not replaced" in messages
    assert other.read_bytes() == third.read_bytes() == before
    with pytest.raises(FoldlensError, match="is an input"):
        foldlens.compare(enzyme, other, whole=True).export_superposed(other, overwrite=True)


def test_residues_are_exported_by_their_labels(command, enzyme, chain, tmp_path):
    part = replace(chain, numbers=chain.numbers + 1000).take(np.r_[10:100, 110:200])
    other = write(tmp_path / "b.pdb", A=part)
    command(enzyme, other, "--whole", "--alignment", tmp_path / "pairs.tsv")
    rows = list(csv.DictReader((tmp_path / "pairs.tsv").open(), delimiter="\t"))
    assert [row["target_residue"] for row in rows] == list(part.labels)
    assert rows[0]["residue"] == chain.label(10)
    assert {row["deviation"] for row in rows} == {"0.00"}


def test_bad_requests_are_explained(command, examples, enzyme):
    assert "choose from A:D1" in command(enzyme, enzyme, "--on", "D9")[2]
    assert "no protein chain Z" in command(enzyme, enzyme, "--target-chain", "Z")[2]
    for arguments in ([examples / "enzymes"], [enzyme, "--superposed", "out.png"]):
        with pytest.raises(SystemExit, match="2"):
            command(enzyme, *arguments)


def test_one_protein_stays_in_register(enzyme, chain, tmp_path):
    ca = chain.ca.copy()
    ca[40:60] = chain.ca[41:61]  # a stretch that slides along itself by one residue
    other = write(tmp_path / "slid.pdb", A=replace(chain, ca=ca))
    found = foldlens.compare(split(enzyme, CHOPPING), split(other, CHOPPING))
    assert [each.fit.identity for each in found.pairs] == [1, 1]
    assert found.pairs[0].fit.rmsd > 1
    assert foldlens.compare(enzyme, other, whole=True).pairs[0].fit.identity < 0.96


def test_two_models_of_an_ensemble_are_compared(command, chain, tmp_path):
    models = [chain_bytes(A=each) for each in (chain, bent(chain, 25))]
    path = tmp_path / "ensemble.pdb"
    path.write_bytes(b"".join(b"MODEL %8d\n%bENDMDL\n" % each for each in enumerate(models, 1)))
    rows = command(path, path, "--target-ensemble-model", 2, "-k", 2)[1]
    assert max(float(row["rotation"]) for row in rows) == pytest.approx(25, abs=2)


def test_a_relative_that_was_left_whole_takes_the_finer_split(examples, enzyme, chain):
    malate = foldlens.read(examples / "enzymes" / "1BMD_A.pdb.gz")
    whole = ChainAnalysis(malate.chain(), Split(Partition.whole(len(malate.chain()))), "auto", ())
    two = split(enzyme, CHOPPING)
    found = compare_structures(malate, [whole], two.structure, list(two.chains.values()))
    assert [each.target.chopping for each in found.pairs] == CHOPPING.split(",")
    assert min(each.fit.tm_score for each in found.pairs) > 0.65
    assert "take the domains of 1A5Z_A." in found.notes[0]


def test_relatives_cut_in_different_places_are_aligned_end_to_end(examples, enzyme):
    malate = foldlens.read(examples / "enzymes" / "1BMD_A.pdb.gz")
    ours = split(enzyme, "22-163_250-333,164-249")
    theirs = Split(parse_chopping("0-154,155-332", malate.chain()))

    def compared(method):
        target = ChainAnalysis(malate.chain(), theirs, method, ())
        return compare_structures(ours.structure, list(ours.chains.values()), malate, [target])

    assert "_" in compared("auto").pairs[0].target.chopping
    kept = compared("manual")
    assert [each.target.chopping for each in kept.pairs] == ["0-154", "155-332"]
    assert len(kept.chains[0].rows) > 260 and (np.diff(kept.chains[0].rows, axis=0) > 0).all()


@pytest.mark.parametrize("kind", ["models", "blank chains"])
def test_superposed_copies_stay_apart_in_biopython(command, enzyme, chain, tmp_path, kind):
    copies = [trace_bytes(chain.ca + shift).removesuffix(b"END\n") for shift in (0, 30)]
    if kind == "models":
        copies[1] = trace_bytes(chain.ca * (-1, -1, 1) - 200).removesuffix(b"END\n")
        text = b"".join(b"MODEL %8d\n%bENDMDL\n" % each for each in enumerate(copies, 1))
    else:
        text = b"TER\n".join(copies).replace(b"ALA A", b"ALA  ")
    (tmp_path / "dimer.pdb").write_bytes(text)
    out = tmp_path / "out.pdb"
    assert command(enzyme, tmp_path / "dimer.pdb", "--whole", "--superposed", out)[0] == 0
    written = PDBParser(PERMISSIVE=False).get_structure("", out)
    assert [len(each) for each in written.get_chains()] == [len(chain)] * 2
