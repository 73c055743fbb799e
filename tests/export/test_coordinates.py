import contextlib
import gzip
import io
import itertools
import random
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser

from awkward import FILES, NOT_FOR_PDB, analysed, as_mmcif, load
from builders import atom, helix, pdb_bytes, peptide, trace_bytes
from foldlens.analysis.chain import analyse_chain
from foldlens.errors import FoldlensError
from foldlens.export.options import BValues, ExportOptions, PdbCannotHold
from foldlens.export.writing import export, targets
from foldlens.structure.confidence import NOT_PLDDT, BColumn
from foldlens.structure.reading import parse_structure, read_structure

PDB_KINDS = [kind for kind, text in FILES.items() if not text.startswith(b"data_")]
ONLY_PDB = "a ligand with its own segment id"
CASES = [(kind, "cif") for kind in FILES if kind != ONLY_PDB]
CASES += [(kind, "pdb") for kind in FILES if kind not in NOT_FOR_PDB]
SEGMENTS = ExportOptions(segment_ids=True)
PLDDT = np.array([30.0, 50, 60, 70, 80, 90, 95, 98, 100])


def atom_lines(text):
    return [line for line in text.splitlines() if line.startswith((b"ATOM", b"HETATM"))]


def assert_reopens_the_same(structure, analyses, path, keys=()):
    copy = read_structure(path)
    assert not copy.refusals
    assert len(copy.source.records.name) == len(structure.source.records.name)
    assert [a.key for a in copy.chains] == list(keys or (a.chain.key for a in analyses))
    for chain, before in zip(copy.chains, analyses, strict=True):
        assert chain.labels == before.chain.labels
        assert chain.sequence == before.chain.sequence
        np.testing.assert_allclose(chain.ca, before.chain.ca, atol=1e-3)
        after = analyse_chain(chain)
        assert after.split.partition == before.split.partition
        assert (after.method, after.split.confidence) == ("auto", 0.875)


def said(path):
    return [x for x in path.read_text().splitlines() if x != "#" and "checksum" not in x.lower()]


def assembly_size(structure):
    naming = gemmi.HowToNameCopiedChain.AddNumber
    return gemmi.make_assembly(structure.assemblies[0], structure[0], naming).count_atom_sites()


def prediction(scale=1):
    header = ["TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION"]
    structure = parse_structure(
        trace_bytes(helix(9), PLDDT / scale, header), "AF-P1-F1-model_v4.pdb"
    )
    return structure, [analysed(structure.chain(), [0] * 5 + [1] * 4)]


@pytest.mark.parametrize(("kind", "extension"), CASES)
def test_reopening_gives_the_same_residues_and_domains(kind, extension, tmp_path):
    structure, analyses = load(kind)
    (path,) = export(structure, analyses, tmp_path / f"out.{extension}")
    renamed = (kind, extension) == ("one name twice", "cif")
    assert_reopens_the_same(structure, analyses, path, ["A", "A-2"] * renamed)
    copy = gemmi.read_pdb(str(path), 72) if extension == "pdb" else gemmi.read_structure(str(path))
    atoms = sum(model.count_atom_sites() for model in copy)
    assert atoms == len(structure.source.records.name)


def test_real_awkward_files_reopen_the_same(shared, tmp_path):
    rows = (shared / "awkward-files" / "expected.tsv").read_text().splitlines()[1:]
    names = [name for name, chains, *_ in map(str.split, rows) if ":" in chains]
    assert len(names) > 20
    for name in names:
        structure = read_structure(shared / "awkward-files" / name)
        analyses = [analysed(chain) for chain in structure.chains]
        for extension in ["cif"] if name.startswith("7cma") else ["cif", "pdb"]:
            (path,) = export(structure, analyses, tmp_path / f"out.{extension}")
            assert_reopens_the_same(structure, analyses, path)
            for new, old in zip(read_structure(path).chains, structure.chains, strict=True):
                assert (new.plddt is None) == (old.plddt is None)
                assert old.plddt is None or np.allclose(new.plddt, old.plddt, atol=0.06)


@pytest.mark.parametrize("kind", PDB_KINDS)
def test_every_line_survives_as_it_was(kind, tmp_path):
    (path,) = export(*load(kind), tmp_path / "out.pdb")
    kept = [line for line in path.read_bytes().splitlines(True) if b" FOLDLENS " not in line]
    assert kept == FILES[kind].splitlines(True)


@pytest.mark.parametrize("kind", PDB_KINDS)
def test_segment_ids_change_only_their_own_column(kind, tmp_path):
    structure, analyses = load(kind)
    (path,) = export(structure, analyses, tmp_path / "out.pdb", SEGMENTS)
    assert_reopens_the_same(structure, analyses, path)
    kept = [line for line in path.read_bytes().splitlines(True) if b" FOLDLENS " not in line]
    for old, new in zip(FILES[kind].splitlines(True), kept, strict=True):
        assert new[:66].rstrip() == old[:66].rstrip() if old.startswith(b"ATOM") else new == old
        assert new.endswith(b"\r\n") == old.endswith(b"\r\n")


def test_our_own_segment_ids_do_not_outlive_their_domains(tmp_path):
    structure = read_structure(*export(*load("plain"), tmp_path / "a.pdb", SEGMENTS))
    (path,) = export(structure, [analysed(structure.chain("A"), [0] * 12)], tmp_path / "b.pdb")
    assert atom_lines(path.read_bytes()) == atom_lines(FILES["plain"])


def test_master_counts_the_new_remarks(munc18, tmp_path):
    (path,) = export(munc18, [analysed(munc18.chain("A"))], tmp_path / "out.pdb")
    old, new = (x.splitlines()[-2] for x in (munc18.source.text, path.read_bytes()))
    assert int(new[10:15]) == path.read_bytes().count(b"\nREMARK") > int(old[10:15])
    assert new[15:] == old[15:]


@pytest.mark.parametrize("extension", ["pdb", "cif"])
@pytest.mark.parametrize("name", ["1A8O.pdb.gz", "4ZHL.cif.gz"])
def test_gemmi_and_biopython_see_the_original_structure(name, extension, examples, tmp_path):
    structure = read_structure(examples / name)
    analyses = [analysed(each, titles={0: "_a \"b\" 'c'\n"}) for each in structure.chains]
    (path,) = export(structure, analyses, tmp_path / f"out.{extension}")

    def atoms(structure):
        return sorted(
            (str(cra), cra.atom.element.name, *np.round([*cra.atom.pos.tolist(), cra.atom.occ], 2))
            for cra in structure[0].all()
        )

    old, new = gemmi.read_structure(str(examples / name)), gemmi.read_structure(str(path))
    assert atoms(new) == atoms(old)
    assert (new.cell, new.spacegroup_hm) == (old.cell, old.spacegroup_hm)
    assert new.info["_struct.title"].upper() == old.info["_struct.title"].upper()
    assert assembly_size(new) == assembly_size(old)
    assert new.entities[0].full_sequence == old.entities[0].full_sequence
    assert len(new.helices) == len(old.helices)
    parsers = {"pdb": PDBParser(QUIET=True), "cif": MMCIFParser(QUIET=True)}
    original = parsers[name[5:8]].get_structure("", io.StringIO(structure.source.text.decode()))
    copy = parsers[extension].get_structure("", path)
    assert {each.full_id for each in copy.get_atoms()} == {x.full_id for x in original.get_atoms()}


def test_mmcif_keeps_every_value_and_its_leading_comments(examples, tmp_path):
    text = b"# Terms of use\n" + gzip.decompress((examples / "4ZHL.cif.gz").read_bytes())
    structure = parse_structure(text, "input")
    (path,) = export(structure, [analysed(structure.chains[0])], tmp_path / "out.cif")
    old, new = gemmi.cif.read_string(text)[0], gemmi.cif.read(str(path))[0]
    assert new.get_mmcif_category_names() == [
        *old.get_mmcif_category_names(),
        "_foldlens_annotation.",
    ]
    for category in old.get_mmcif_category_names():
        assert new.get_mmcif_category(category) == old.get_mmcif_category(category)
    assert path.read_bytes().startswith(b"# Terms of use\n")


def test_the_segment_column_gives_the_domain_in_every_model(tmp_path):
    (path,) = export(*load("ensemble"), tmp_path / "out.pdb", SEGMENTS)
    segments = [line[72:76].strip() for line in atom_lines(path.read_bytes()) if b" CA " in line]
    model = [b"", b"D1", b"D1", b"D2", b"D2", b"D2", b"D1", b"D1", b"D1"]
    assert segments == model + model + model[1:]


def test_segment_ids_that_tell_chains_apart_are_left_alone(tmp_path):
    (path,) = export(*load("charmm"), tmp_path / "out.pdb", SEGMENTS)
    assert atom_lines(path.read_bytes()) == atom_lines(FILES["charmm"])


def test_anisotropy_and_charge_follow_their_atom(tmp_path):
    first, *rest = peptide(9, element="N")
    tensor = "".join(f"{value:7d}" for value in (1000, 2000, 3000, -100, 200, 300))
    text = pdb_bytes(first + "1+", f"ANISOU{first[6:28]}{tensor}       N1+", rest, "END")
    structure = parse_structure(text, "input")
    for name in ("a.pdb", "b.cif", "c.pdb"):
        options = ExportOptions(segment_ids=name == "c.pdb")
        (path,) = export(
            structure, [analysed(structure.chain(), [0] * 9)], tmp_path / name, options
        )
        structure, found = read_structure(path), gemmi.read_structure(str(path))[0][0][0][0]
        assert found.charge == 1
        assert found.aniso.elements_pdb() == pytest.approx([0.1, 0.2, 0.3, -0.01, 0.02, 0.03])
    assert [line[72:76] for line in path.read_text().splitlines() if "ANISOU" in line] == ["D1  "]


@pytest.mark.parametrize("extension", ["pdb", "cif"])
def test_annotating_again_replaces_one_chain_and_keeps_the_other(extension, tmp_path):
    structure, analyses = load("plain")
    (first,) = export(structure, analyses, tmp_path / f"first.{extension}")
    again = read_structure(first)
    changed = analysed(again.chain("A"), [-1] * 6 + [0] * 6)
    (second,) = export(again, [changed], tmp_path / f"second.{extension}")
    (direct,) = export(structure, [changed, analyses[1]], tmp_path / f"direct.{extension}")
    assert said(second) == said(direct)


def test_a_chain_with_no_domain_stays_so(tmp_path):
    structure, _ = load("trace")
    (path,) = export(structure, [analysed(structure.chain(), [-1] * 12)], tmp_path / "out.pdb")
    assert read_structure(path).chain().stored.chopping == ""


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (b" A 1\n", b" AB 1\n", "chain name AB"),
        (b" HOH ", b" A1ABC ", "residue name A1ABC"),
        (b" 12 A 1\n", b" 12000 A 1\n", "residue numbers"),
        (b" 0 20 20 ", b" -1200 20 20 ", "far from the origin"),
    ],
)
def test_what_pdb_cannot_hold_is_offered_as_mmcif(old, new, reason, tmp_path):
    assert old in FILES["mmcif"]
    structure = parse_structure(FILES["mmcif"].replace(old, new), "input")
    with pytest.raises(PdbCannotHold, match=f"{reason}.*mmCIF"):
        export(structure, [], tmp_path / "out.pdb")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", ["pdb", "cif"])
@pytest.mark.parametrize("scale", [1, 100])
def test_the_b_column(extension, scale, tmp_path):
    def reopened(b_values):
        options = ExportOptions(b_values=b_values)
        return read_structure(*export(*prediction(scale), tmp_path / f"x.{extension}", options))

    np.testing.assert_allclose(reopened(BValues.KEEP).chain().plddt, PLDDT)
    assert reopened(BValues.DOMAIN).chain().b_factors.tolist() == [1] * 5 + [2] * 4
    converted = reopened(BValues.FROM_PLDDT)
    # 8π²/3 × 1.5² at 70, and a factor of e^0.8 for each ten points. The first is capped.
    expected = [999.99, 293.31, 131.79, 59.22, 26.61, 11.96, 8.01, 6.30, 5.37]
    np.testing.assert_allclose(converted.chain().b_factors, expected, atol=0.011)
    assert (converted.b_column, converted.chain().plddt) == (BColumn.B_FACTOR, None)
    (again,) = export(converted, [], tmp_path / f"again.{extension}")
    assert NOT_PLDDT in again.read_text()


def test_a_conversion_that_would_change_the_chains_is_refused(tmp_path):
    with pytest.raises(FoldlensError, match="would not be the same in mmCIF"):
        export(*load(ONLY_PDB), tmp_path / "out.cif")


def test_a_crystal_structure_has_no_plddt_to_convert(tmp_path):
    with pytest.raises(FoldlensError, match="no pLDDT"):
        export(*load("plain"), tmp_path / "x.pdb", ExportOptions(b_values=BValues.FROM_PLDDT))


@pytest.mark.parametrize(("kind", "extension"), CASES)
def test_a_domain_keeps_its_frame_and_numbering(kind, extension, tmp_path):
    structure, analyses = load(kind)
    arguments = (structure, analyses, tmp_path / f"x.{extension}", ExportOptions(per_domain=True))
    paths = export(*arguments)
    assert paths == targets(*arguments)
    assert sorted(paths) == sorted(tmp_path.iterdir())
    parts = [x.chain.take(x.split.partition.rows(domain)) for x in analyses for domain in (0, 1)]
    for path, part in zip(paths, parts, strict=True):
        chain = read_structure(path).chain()
        assert chain.labels == part.labels
        np.testing.assert_allclose(chain.atoms.xyz, part.atoms.xyz, atol=1e-3)
        assert chain.stored is not None
        assert analyse_chain(chain).domains[0].residues == len(part)


def test_trimming_by_plddt_leaves_no_isolated_residues(tmp_path):
    plddt = [30, 90, 30, 90, 90, 90, 90, 30, 70, 80, 80, 80, 80, 30, 90, *[95] * 5]
    header = ["TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION"]
    structure = parse_structure(trace_bytes(helix(20), plddt, header), "model.pdb")
    results = structure, [analysed(structure.chain(), [0] * 15 + [1] * 5)]
    options = ExportOptions(per_domain=True, b_values=BValues.FROM_PLDDT, min_plddt=70)
    first, second = export(*results, tmp_path / "model.pdb.gz", options)
    assert (first.name, second.name) == ("model_A_D1.pdb.gz", "model_A_D2.pdb.gz")
    assert gzip.decompress(first.read_bytes()).startswith(b"REMARK")
    chain = read_structure(first).chain()
    assert chain.numbers.tolist() == [9, 10, 11, 12, 13]
    assert chain.b_factors[:2].tolist() == [59.22, 26.61]
    assert export(*results, tmp_path / "model.pdb.gz", replace(options, min_plddt=85)) == [second]
    assert not first.exists()


@pytest.mark.parametrize("per_domain", [False, True])
@pytest.mark.parametrize("extension", ["pdb", "cif"])
def test_plddt_from_another_file_survives(extension, per_domain, tmp_path):
    (tmp_path / "job_model_0.cif").write_bytes(as_mmcif(trace_bytes(helix(9), [1] * 9)))
    np.savez(tmp_path / "plddt_job_model_0.npz", plddt=PLDDT / 100)
    structure = read_structure(tmp_path / "job_model_0.cif")
    analyses = [analysed(structure.chain(), [0] * 9)]
    (path,) = export(structure, analyses, tmp_path / f"x.{extension}", ExportOptions(per_domain))
    np.testing.assert_allclose(read_structure(path).chain().plddt, PLDDT, atol=0.01)


def test_chains_that_differ_only_in_case_get_different_files(tmp_path):
    text = pdb_bytes(peptide(9), peptide(9, origin=(40, 0, 0), chain="a"))
    structure = parse_structure(text, "input")
    analyses = [analysed(chain) for chain in structure.chains]
    paths = targets(structure, analyses, tmp_path / "x.pdb", ExportOptions(per_domain=True))
    assert len({path.name.lower() for path in paths}) == 4


def test_elements_are_inferred_for_mmcif(tmp_path):
    ions = [atom("CA", "CA", 50, (30, 0, 0)), atom("CLA", "CLA", 51, (35, 0, 0))]
    structure = parse_structure(pdb_bytes(peptide(3), "TER", ions), "input")
    (path,) = export(structure, [], tmp_path / "out.cif")
    elements = [each.atom.element.name for each in gemmi.read_structure(str(path))[0].all()]
    assert elements == ["N", "C", "C", "C"] * 3 + ["Ca", "Cl"]


def test_an_input_is_replaced_only_when_asked(tmp_path):
    path, link, pae = tmp_path / "model.cif", tmp_path / "link.cif", tmp_path / "model.json"
    path.write_bytes(as_mmcif(pdb_bytes(peptide(9))))
    pae.write_text(f'{{"pae": {np.ones((9, 9)).tolist()}}}')
    link.symlink_to(path)
    structure = read_structure(path)
    analyses = [analysed(structure.chain())]
    for target in (path, link, pae):
        with pytest.raises(FoldlensError, match="is an input"):
            export(structure, analyses, target)
    assert read_structure(path).chain().stored is None
    export(structure, analyses, path, ExportOptions(replace_input=True))
    assert read_structure(path).chain().stored is not None


def test_results_of_another_structure_are_refused(tmp_path):
    with pytest.raises(FoldlensError, match="not those of"):
        export(load("plain")[0], load("negative numbers")[1], tmp_path / "out.pdb")


@pytest.mark.parametrize("kind", ["plain", "charmm", "ensemble", "mmcif"])
def test_a_mutated_file_that_reads_exports_or_gets_our_own_error(kind, tmp_path):
    chance, exported = random.Random(kind), 0
    for _ in range(40):
        text = bytearray(FILES[kind])
        for _ in range(3):
            text[chance.randrange(len(text))] = chance.choice(b"0123456789AaHX -.?'\n\xe9")
        for name, per_domain in itertools.product(("x.pdb", "x.cif"), (False, True)):
            with contextlib.suppress(FoldlensError):
                structure = parse_structure(bytes(text), "input")
                analyses = [analysed(chain) for chain in structure.chains]
                export(structure, analyses, tmp_path / name, ExportOptions(per_domain))
                exported += 1
    assert exported > 20  # or the mutations would be testing the reader alone


def test_what_has_no_number_in_mmcif_is_counted_on_in_pdb(tmp_path):
    others = [("C1", "GOL"), ("O1", "GOL"), ("O", "HOH"), ("O", "HOH")]
    lines = [
        atom(name, kind, 20 + max(at, 1), (30, 4 * at, 0), record="HETATM")
        for at, (name, kind) in enumerate(others)
    ]
    document = gemmi.cif.read_string(as_mmcif(pdb_bytes(peptide(9), "TER", lines)))
    document[0].find_loop("_atom_site.id").get_loop().remove_column("_atom_site.auth_seq_id")
    structure = parse_structure(document.as_string().encode(), "x")
    export(structure, [analysed(structure.chain())], tmp_path / "x.pdb")
    written = atom_lines((tmp_path / "x.pdb").read_bytes())
    last = structure.chain().numbers[-1]
    assert [int(line[22:26]) - last for line in written[-5:]] == [0, 1, 1, 2, 3]


def test_a_plddt_threshold_given_as_a_fraction_is_refused(tmp_path):
    with pytest.raises(FoldlensError, match="70, not"):
        targets(*load("plain"), tmp_path / "x.pdb", ExportOptions(per_domain=True, min_plddt=0.7))


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_annotating_mmcif_twice_changes_nothing_more(ending, examples, tmp_path):
    text = gzip.decompress((examples / "4ZHL.cif.gz").read_bytes()).replace(b"\n", ending)
    written = []
    for name in ("once.cif", "twice.cif"):
        structure = parse_structure(written[-1] if written else text, "input")
        (path,) = export(structure, [analysed(structure.chains[0])], tmp_path / name)
        written.append(path.read_bytes())
    assert written[0] == written[1] and b"\r" not in written[0]
    assert atom_lines(written[0]) == atom_lines(text) or ending != b"\n"
