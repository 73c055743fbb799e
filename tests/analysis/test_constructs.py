import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from Bio import SeqIO
from Bio.PDB import PDBParser
from Bio.PDB.SASA import ShrakeRupley
from hypothesis import given
from hypothesis import strategies as st

from awkward import analysed
from builders import helix, pdb_bytes, peptide
from foldlens.analysis.construct_design import Designer
from foldlens.analysis.construct_facts import construct_facts, design_constructs, exposed_face
from foldlens.analysis.constructs import Construct, added
from foldlens.errors import FoldlensError
from foldlens.export.constructs import export_constructs
from foldlens.structure.chain import Chain
from foldlens.structure.reading import parse_structure, read_structure
from foldlens.structure.secondary import COIL, secondary_structure
from foldlens_app.cli.main import main

LYSOZYME = (
    "KVFGRCELAAAMKRHGLDNYRGYSLGNWVCAAKFESNFNTQATNRNTDGSTDYGILQINSRWWCNDGRTPGSRNLCNIPCSALLSSDITASVN"
    "CAKKIVSDGNGMNAWVAWRNRCKGTDVQAWIRGCRL"
)


@pytest.fixture(scope="module")
def designer(munc18):
    return Designer(munc18.chain("A"))


def cuts_an_element(chain, construct):
    kinds = secondary_structure(chain)
    cuts = [cut for cut in (construct.first, construct.last + 1) if 0 < cut < len(chain)]
    return any(kinds[x - 1] == kinds[x] != COIL and chain.bonded[x - 1] for x in cuts)


def test_lysozyme_has_its_published_properties():
    chain = Chain.from_trace(helix(129), LYSOZYME)
    facts = construct_facts(Designer(chain), Construct("all", 0, 128), "x")
    assert (facts.length, facts.extinction, facts.extinction_cystines) == (129, 37470, 37970)
    assert facts.mass == pytest.approx(14313.1, abs=0.2)
    assert facts.pi == pytest.approx(9.32, abs=0.01)


def test_a_very_acidic_construct_is_not_held_at_ph_4():
    chain = Chain.from_trace(helix(30), "D" * 30)
    assert construct_facts(Designer(chain), Construct("x", 0, 29), "x").pi < 3.2


def test_unknown_residues_leave_the_properties_unknown():
    chain = parse_structure(pdb_bytes(peptide(5), peptide(5, 10, (0, 0, 16))), "x").chain()
    facts = construct_facts(Designer(chain), Construct("x", 0, 9), "x")
    assert (facts.length, facts.mass, facts.pi, facts.extinction) == (14, None, None, None)
    assert facts.warnings == ("the sequence has 4 unknown residues (X)",)


@given(first=st.integers(0, 560), size=st.integers(0, 300))
def test_suggested_ends_and_their_series_cut_no_helix_or_strand(designer, first, size):
    chain = designer.chain
    asked = Construct("x", first, min(first + size, len(chain) - 1))
    assert bool(designer.warnings(asked)) == cuts_an_element(chain, asked)
    suggested = designer.suggest(asked)
    series = added([suggested], designer.series(suggested))
    assert len({each.name for each in series}) == len({designer.span(x) for x in series}) >= 2
    assert suggested.first <= asked.last and suggested.last >= asked.first
    for each in series:
        assert not cuts_an_element(chain, each)
        assert designer.sequence(each) in chain.full_sequence
        assert designer.from_text(each.name, designer.span(each)) == each


def test_suggested_ends_leave_disorder_out(munc18):
    chain = munc18.chain("A")
    kinds, plddt = secondary_structure(chain), np.full(len(chain), 30.0)
    loops = np.flatnonzero((kinds[:-1] == COIL) & (kinds[1:] == COIL))
    first, last = loops[loops > 60][0], loops[loops > 200][0]
    plddt[first : last + 1] = 90
    plddt[20:22] = 90
    found = Designer(replace(chain, plddt=plddt)).suggest(Construct("x", 5, 300))
    assert (found.first, found.last) == (first, last)


def test_a_range_can_end_among_residues_with_no_coordinates(designer):
    construct = designer.from_text("x", "500 – 520")
    assert designer.span(construct) == "500-520"
    assert designer.sequence(construct) == designer.chain.full_sequence[500:521]
    assert construct.after > 0


@pytest.mark.parametrize(
    ("text", "reason"),
    [("1-9999", "no sequence for residue 9999"), ("1-9_20-30", "unbroken"), ("90-10", "backwards")],
)
def test_a_range_that_cannot_be_made_is_refused(designer, text, reason):
    with pytest.raises(FoldlensError, match=reason):
        designer.from_text("x", text)


def test_the_exposed_face_is_what_biopython_measures(examples):
    structure = read_structure(examples / "1A8O.pdb.gz")
    chain = structure.chain()

    def areas(rows):
        model = PDBParser(QUIET=True).get_structure("", io.StringIO(structure.source.text.decode()))
        kept, own = chain.numbers[rows].tolist(), model[0]["A"]
        for each in [x.id for x in own if x.id[1] not in kept]:
            own.detach_child(each)
        ShrakeRupley().compute(own, level="R")
        return np.array([each.sasa for each in own][:35])

    gained = areas(np.arange(35)) - areas(np.r_[0:35, 38:70])
    face = exposed_face(chain, Construct("x", 0, 34))
    assert face.area == pytest.approx(gained.sum(), rel=0.05)
    assert set(np.flatnonzero(gained > 25)) <= set(face.rows) <= set(np.flatnonzero(gained > 8))
    assert face.hydrophobic
    assert exposed_face(chain, Construct("x", 0, 69)).area == 0
    unsure = replace(chain, plddt=np.where(np.arange(70) < 35, 90.0, 30))
    assert exposed_face(unsure, Construct("x", 0, 34)).rows == ()


def test_constructs_are_written_as_fasta_and_as_a_table(munc18, tmp_path):
    chain = munc18.chain("A")
    analysis = analysed(chain, [0] * 130 + [1] * 110 + [-1] * (len(chain) - 240), {1: "=lid"})
    made = design_constructs(analysis, "2XHE.pdb.gz", ["D1+=lid", "25-180", "D2", "D2"])
    assert [each.name for each in made] == ["D1+=lid", "25-180", "=lid", "=lid-2"]
    records = list(SeqIO.parse(export_constructs(made, tmp_path / "x.fasta"), "fasta"))
    assert records[1].description.startswith("2XHE_A_25-180 25-180 length=156 mass=")
    with export_constructs(made, tmp_path / "x.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    assert [row["sequence"] for row in rows] == [each.seq for each in records]
    assert rows[1]["sequence"] == chain.full_sequence[25:181]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    with pytest.raises(FoldlensError, match="which are D1, =lid"):
        design_constructs(analysis, "x", ["D7"])


def test_the_command_suggests_a_series_for_a_domain(examples, tmp_path, capsys):
    command = ["constructs", str(examples / "2XHE.pdb.gz"), "--of", "D1", "--series"]
    assert main(command) == 1
    assert "choose one with --chain" in capsys.readouterr().err
    assert main([*command, "--chain", "A", "-o", str(tmp_path / "x.fa")]) == 0
    names = [each.id for each in SeqIO.parse(tmp_path / "x.fa", "fasta")]
    assert names[:2] == ["2XHE_A_D1", "2XHE_A_D1-2"]
