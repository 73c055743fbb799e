"""Several molecules under one chain name or in several MODELs, and chains that are out of order."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from builders import atom, helix, pdb_bytes, peptide
from foldlens import api
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import three_letters
from foldlens.structure.reading import parse_structure, read_structure


def trace(ca, sequence=None, numbers=None, **fields):
    names = map(three_letters, sequence or "G" * len(ca))
    numbers = range(1, len(ca) + 1) if numbers is None else numbers
    return [atom("CA", *each, **fields) for each in zip(names, numbers, ca, strict=True)]


def read(*parts, **options):
    return parse_structure(pdb_bytes(*parts), "test.pdb", **options)


def sizes(*parts, **options):
    return {chain.key: len(chain) for chain in read(*parts, **options).chains}


def bundle(count, length=30):
    """Parallel helices that touch, each starting 44 Å from the end of the last."""
    return np.vstack([helix(length, (9 * index, 0, 0)) for index in range(count)])


def models(*contents):
    return [line for lines in contents for line in ("MODEL        1", *lines, "ENDMDL")]


def test_subunits_numbered_straight_on_are_parted():
    structure = read(trace(bundle(4), chain="B"))
    assert [(a.name, a.key, a.label(0), len(a)) for a in structure.chains] == [
        ("B", f"B#{n + 1}", str(30 * n + 1), 30) for n in range(4)
    ]
    assert sizes(trace(bundle(4)), literal=True) == {"A": 120}


def test_a_real_complex_under_one_name(examples):
    receptor, nanobody = (read_structure(examples / "7CFN.cif.gz").chain(name) for name in "BN")
    joined = trace(np.vstack([receptor.ca, nanobody.ca]), receptor.sequence + nanobody.sequence)
    assert sizes(joined) == {"A#1": 339, "A#2": 128}


def test_copies_are_parted_however_near_their_ends_lie(munc18):
    sequence = munc18.chain("A").sequence[:30]
    hairpin = np.vstack([helix(30), helix(30, (14, 0, 0))[::-1]])
    assert sizes(trace(hairpin, 2 * sequence)) == {"A#1": 30, "A#2": 30}
    assert sizes(trace(hairpin, sequence + sequence[::-1])) == {"A": 60}
    assert sizes(trace(hairpin)) == {"A": 60}


@pytest.mark.parametrize(("first", "height"), [(141, 25), (1, 40)], ids=["straight on", "its own"])
def test_a_bound_peptide_is_parted_from_its_receptor(first, height):
    ligand = trace(helix(9, (9, 0, height)), numbers=range(first, first + 9))
    assert sizes(trace(helix(40), numbers=range(101, 141)), ligand) == {"A#1": 40, "A#2": 9}


def test_missing_loops_part_nothing_renumbered_or_not(munc18, examples):
    for chain in [*munc18.chains, *read_structure(examples / "7CFN.cif.gz").chains]:
        for numbers in (None, chain.numbers):
            assert sizes(trace(chain.ca, chain.sequence, numbers)) == {"A": len(chain)}


@pytest.mark.parametrize("start", [61, 1001, -40], ids=["loop", "fusion", "fusion backwards"])
def test_a_gap_that_numbering_explains_parts_nothing(start):
    numbers = [*range(1, 31), *range(start, start + 30)]
    assert sizes(trace(bundle(2), numbers=numbers)) == {"A": 60}


def test_a_loop_that_the_header_lists_parts_nothing():
    names = ["GLY"] * 30 + ["SER"] * 20 + ["GLY"] * 30
    seqres = [f"SEQRES   1 A   80  {' '.join(names[at : at + 13])}" for at in range(0, 80, 13)]
    assert sizes(seqres, trace(bundle(2))) == {"A": 60}


@pytest.mark.parametrize("chain", ["", "A"])
def test_gromacs_ends_a_chain_with_o1_and_o2(chain):
    def molecule(first, origin):
        ends = [atom(name, "ALA", first + 5, origin, chain=chain) for name in ("O1", "O2")]
        return [*peptide(6, first, origin, chain=chain), *ends]

    lines = molecule(1, (0, 0, 0)), molecule(7, (12, 0, 0)), molecule(13, (24, 0, 0))
    assert sizes(*lines) == {f"{chain}#{n}": 6 for n in (1, 2, 3)}


def test_an_assembly_in_models_is_read_whole():
    mate = Rotation.from_euler("y", 180, degrees=True).apply(helix(30)) + np.array([9, 0, 43])
    lines = models(trace(helix(30)), trace(mate))
    assert (sizes(lines), read(lines).model_count) == ({"A#1": 30, "A#2": 30}, 1)
    assert (sizes(lines, literal=True), read(lines, literal=True).model_count) == ({"A": 30}, 2)


def test_copies_that_were_refined_apart_are_known_by_touching():
    mate = helix(30, (11, 0, 0)) + np.random.default_rng(0).normal(0, 0.2, (30, 3))
    assert sizes(models(trace(helix(30)), trace(mate))) == {"A#1": 30, "A#2": 30}


@pytest.mark.parametrize("first", [1, 31])
def test_other_proteins_in_models_are_read_even_if_superposed(first):
    other = trace(helix(25) + 0.2, "A" * 25, range(first, first + 25))
    assert sizes(models(trace(helix(30)), other)) == {"A#1": 30, "A#2": 25}


@pytest.mark.parametrize(
    "second",
    [
        helix(30) + np.random.default_rng(0).normal(0, 0.2, (30, 3)),
        helix(30, (25, 0, 0)) + np.random.default_rng(0).normal(0, 0.2, (30, 3)),
        Rotation.from_euler("z", 40, degrees=True).apply(helix(30)),
        helix(26),
    ],
    ids=["NMR", "a drifting frame", "a docked pose", "a shorter model"],
)
def test_an_ensemble_stays_one(second):
    structure = read(models(trace(helix(30)), trace(second)))
    assert (len(structure.chain()), structure.model_count) == (30, 2)
    assert structure.reread(model=1).chain().ca == pytest.approx(second, abs=1e-3)


@pytest.mark.parametrize("shift", [0, 0.3, 1.2])
def test_two_copies_overlaid_in_one_chain_get_a_plain_error(munc18, tmp_path, shift):
    chain = munc18.chain("A").take(range(120))
    (path := tmp_path / "twice.pdb").write_bytes(
        pdb_bytes(trace(np.vstack([chain.ca, chain.ca + shift]), 2 * chain.sequence))
    )
    with pytest.raises(FoldlensError, match="two copies of a protein are overlaid"):
        api.analyse(path)


def test_an_overlaid_copy_that_is_numbered_afresh_is_a_whole_chain():
    bent = helix(30) + np.linspace(0, 3, 30)[:, None]
    assert sizes(trace(helix(30)), trace(bent)) == {"A#1": 30, "A#2": 30}


def sorted_by_segment(lines, segments):
    """As PyMOL saves: by segment id, with a TER after each."""
    marked = [line[:72] + f"{each:<4}" for line, each in zip(lines, segments, strict=True)]
    return [
        line
        for segment in sorted(set(segments))
        for line in (*(each for each in marked if each[72:].strip() == segment), "TER")
    ]


@pytest.mark.parametrize("chain", ["A", ""])
@pytest.mark.parametrize("gaps", [[], [9, 10, 19, 20, 29, 30, 39, 40]], ids=["bonded", "at gaps"])
def test_a_chain_that_pymol_sorted_by_segment_is_put_back(chain, gaps):
    lines = np.delete(trace(helix(50), chain=chain), gaps)
    segments = np.delete(np.repeat(["D1", "D2", "D10", "D1", ""], 10), gaps)
    restored = read(sorted_by_segment(lines, segments)).chain()
    assert restored.ca == pytest.approx(np.delete(helix(50), gaps, axis=0), abs=1e-3)
    assert np.array_equal(restored.atoms.xyz, restored.ca)


def test_one_that_cannot_be_put_back_is_refused_by_name():
    lines = trace(helix(20), chain="") + trace(helix(20, (9, 0, 0)), chain="")
    with pytest.raises(FoldlensError, match=r"test\.pdb .*segment-id column, as PyMOL does"):
        read(sorted_by_segment(lines, np.repeat(["D1", "D2", "D1", "D2"], 10)))


@pytest.mark.parametrize("extension", ["pdb", "cif"])
@pytest.mark.parametrize("kind", ["straight on", "models", "other proteins"])
def test_parted_molecules_come_back_from_an_export(tmp_path, kind, extension):
    lines = {
        "straight on": trace(bundle(3)),
        "models": models(trace(helix(30)), trace(helix(30, (9, 0, 0)))),
        "other proteins": models(
            trace(helix(30)), trace(helix(25, (0, 0, 50)), "A" * 25, range(31, 56))
        ),
    }[kind]
    (source := tmp_path / "in.pdb").write_bytes(pdb_bytes(lines, "END"))
    api.analyse(source).export(output := tmp_path / f"out.{extension}")
    before, after = read_structure(source), read_structure(output)
    assert [(a.key, a.labels) for a in after.chains] == [(a.key, a.labels) for a in before.chains]
    assert len(after.chains) > 1
    assert all(chain.stored for chain in after.chains)
    if extension == "pdb":
        assert [
            a for a in output.read_text().splitlines() if a[:6] not in ("REMARK", "END")
        ] == lines


def test_domains_recorded_for_the_listed_chain_still_open():
    items = ["FORMAT      1", "CHAIN       A", " RESIDUES   60 from 1 to 60", " METHOD     manual"]
    items += [" DOMAIN     D1", "  CHOPPING  1-50"]
    structure = read([f"REMARK 950 FOLDLENS {item}" for item in items], trace(bundle(2)))
    assert structure.literal
    assert structure.chain().stored.chopping == "1-50"


def test_designed_backbones_of_different_lengths_are_not_an_ensemble(examples):
    long, other = helix(40), read_structure(examples / "1A8O.pdb.gz").chain().ca
    assert sizes(models(trace(long), trace(other))) == {"A#1": 40, "A#2": 70}
    assert sizes(models(trace(long), trace(other[:40]))) == {"A": 40}


@pytest.mark.parametrize(
    "labels",
    [
        "110 111 111A 111B 112C 112B 112A 112 113 114",
        "1C 1B 1A 1 2 3 4 4A 4B 5",
        "1X 2X 3X 4X 2 3 4 5 6 7",
        "1P 2P 3P 4P 5P 1 2 3 4 5",
    ],
    ids=["IMGT", "thrombin", "a tag", "a propeptide"],
)
def test_a_chain_that_pymol_sorted_by_insertion_code_is_put_back(labels):
    keys = [(int(a.rstrip("ABCPX")), a.lstrip("0123456789")) for a in labels.split()]
    lines = {
        key: atom(number=key[0], code=key[1], xyz=xyz)
        for key, xyz in zip(keys, helix(len(keys)), strict=True)
    }
    for order in (keys, sorted(keys)):
        chain = read([lines[key] for key in order]).chain()
        assert chain.labels == tuple(labels.split())
        assert chain.atoms.xyz == pytest.approx(helix(len(keys)), abs=1e-3)


def test_domains_that_were_made_for_a_scrambled_chain_open_as_they_were(tmp_path):
    keys = [(1, ""), (2, "B"), (2, "A"), (2, ""), (3, ""), (4, "")]
    lines = {a: atom(number=a[0], code=a[1], xyz=b) for a, b in zip(keys, helix(6), strict=True)}
    said = ["FORMAT      1", "CHAIN       A", " RESIDUES   6 from 1 to 4", " METHOD     manual"]
    said += [" DOMAIN     D1", "  CHOPPING  1-2", " DOMAIN     D2", "  CHOPPING  2A-4"]
    old = read([f"REMARK 950 FOLDLENS {a}" for a in said], [lines[a] for a in sorted(keys)])
    (path,) = api.analyse(old, model=None).export(tmp_path / "x.cif")
    for structure in (old, path):
        split = api.analyse(structure, model=None).chains["A"].split
        assert split.partition.domain_of.tolist() == [0, 0, 1, 1, 1, 1]
