"""pLDDT and PAE."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import tarfile
import zipfile

import numpy as np
import pytest

from builders import atom, helix, pdb_bytes, peptide, residue, trace_bytes
from foldlens.errors import FoldlensError
from foldlens.export.atoms import plddt_to_b
from foldlens.inputs.items import read_item
from foldlens.inputs.listing import find_items
from foldlens.structure.confidence import BColumn
from foldlens.structure.reading import parse_structure, read_structure

TITLE = "TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION"
RAMP = np.linspace(50, 95, 6)
DIMER = pdb_bytes(peptide(3), peptide(4, chain="B", origin=(30, 0, 0)))
NOTE = ["REMARK 950 FOLDLENS FORMAT      1", "REMARK 950 FOLDLENS NOTE        THE B COLUMN {}"]


def pae_field(matrix):
    return {"pae": matrix}


def note(words):
    return [line.format(words) for line in NOTE]


@pytest.fixture(scope="module")
def fold(munc18):
    """A real fold, its own B-factors brought below 100, and a pLDDT that mirrors them."""
    chain = munc18.chain("A")
    order = np.interp(chain.b_factors, np.percentile(chain.b_factors, [0, 100]), [0, 1])
    return chain.ca, 20 + 75 * order, 98 - 45 * order**2


def numbered(size):
    """A matrix whose entries say where they came from."""
    return 100.0 * np.arange(size)[:, None] + np.arange(size)


@pytest.mark.parametrize("scale", [1, 0.01])
def test_plddt_on_either_scale(scale):
    chain = parse_structure(trace_bytes(helix(6), RAMP * scale, [TITLE]), "x").chain()
    assert chain.plddt == pytest.approx(RAMP)


def test_a_constant_column_is_not_plddt():
    structure = parse_structure(trace_bytes(helix(6), np.ones(6), [TITLE]), "x")
    assert structure.b_column is BColumn.NOTHING
    assert structure.chain().plddt is None


def test_a_crystal_solved_with_a_predicted_model_has_b_factors():
    header = ["EXPDTA    X-RAY DIFFRACTION", "REMARK 200 STARTING MODEL: ALPHAFOLD"]
    structure = parse_structure(trace_bytes(helix(6), RAMP, header), "AF-like.pdb")
    assert structure.chain().plddt is None
    assert structure.reread(b_column=BColumn.PLDDT).chain().plddt == pytest.approx(RAMP)


def test_with_no_header_the_trend_with_burial_decides(munc18):
    chain = munc18.chain("A")
    b = np.interp(chain.b_factors, np.percentile(chain.b_factors, [0, 100]), [5, 98])
    assert parse_structure(trace_bytes(chain.ca, b), "x").b_column is BColumn.B_FACTOR
    assert parse_structure(trace_bytes(chain.ca, 100 - b), "x").b_column is BColumn.PLDDT


@pytest.mark.parametrize(
    ("model", "partner", "wrap"),
    [
        (
            "AF-P1-F1-model_v4.pdb",
            "AF-P1-F1-predicted_aligned_error_v4.json",
            lambda m: [{"predicted_aligned_error": m}],
        ),
        ("a_unrelaxed_rank_001_x.pdb", "a_scores_rank_001_x.json", lambda m: {"pae": m}),
        ("fold_a_model_0.pdb", "fold_a_full_data_0.json", lambda m: {"pae": m}),
        ("a_model.pdb", "a_confidences.json", lambda m: {"pae": m}),
        ("a_relaxed_rank_1_model_3.pdb", "a_unrelaxed_rank_1_model_3_scores.json", pae_field),
        ("a_unrelaxed_rank_001_x.pdb", "a_predicted_aligned_error_v1.json", pae_field),
        ("relaxed_model_1_ptm.pdb", "pae_model_1_ptm.json.bz2", pae_field),
        ("model.pdb", "confidences.json.xz", pae_field),
        (
            "AlphaLink2_model_0_seed_9_0.018.pdb",
            "pae_AlphaLink2_model_0_seed_9_0.018.json",
            pae_field,
        ),
        ("a_sample_0.pdb", "a_full_data_sample_0.json", lambda m: {"token_pair_pae": m}),
        ("a_seed_7_sample_0.pdb", "a_full_data_sample_0.json", lambda m: {"token_pair_pae": m}),
        ("pred.rank_2.pdb", "scores.rank_2.json", lambda m: {"pae": [m]}),
        (
            "a.pdb",
            "a_pae.json",
            lambda m: [{"residue1": sorted([*range(1, 8)] * 7), "distance": np.ravel(m).tolist()}],
        ),
        ("a.pdb", "a.json.gz", lambda m: [{"predicted_aligned_error": m}]),
    ],
)
def test_pae_is_found_and_sliced_to_each_chain(tmp_path, model, partner, wrap):
    (tmp_path / model).write_bytes(DIMER)
    content = json.dumps(wrap(numbered(7).tolist())).encode()
    packer = {"gz": gzip, "bz2": bz2, "xz": lzma}.get(partner.rpartition(".")[2])
    (tmp_path / partner).write_bytes(packer.compress(content) if packer else content)
    structure = read_structure(tmp_path / model)
    assert np.array_equal(structure.chain("B").pae, numbered(7)[3:, 3:])
    assert np.array_equal(structure.pae, numbered(7))
    assert structure.pae_source == partner


@pytest.mark.parametrize(("size", "rows"), [(10, [1, 2, 4, 7]), (7, [1, 2, 3, 4])])
def test_rows_are_tokens(tmp_path, size, rows):
    ca = helix(4)
    (tmp_path / "a_model_0.pdb").write_bytes(
        pdb_bytes(
            [atom(name, "DA", 1, chain="D", b=1) for name in ("P", "C1'")],
            peptide(2, b=1),
            residue("TPO", 3, ca[2], record="HETATM", b=1),
            residue("ALA", 4, ca[3], b=1),
            [atom(name, "LIG", 1, chain="L", record="HETATM", b=1) for name in ("C1", "C2")],
        )
    )
    np.savez(tmp_path / "pae_a_model_0.npz", pae=numbered(size))
    np.savez(tmp_path / "plddt_a_model_0.npz", plddt=np.arange(size) / 10)
    chain = read_structure(tmp_path / "a_model_0.pdb").chain()
    assert np.array_equal(chain.pae, numbered(size)[np.ix_(rows, rows)])
    assert chain.plddt == pytest.approx(10 * np.array(rows))


@pytest.mark.parametrize("content", [json.dumps({"pae": numbered(5).tolist()}), '{"pae": [[1, 2'])
def test_a_pae_that_does_not_fit_is_refused_by_name(tmp_path, content):
    (tmp_path / "a.pdb").write_bytes(pdb_bytes(peptide()))
    (tmp_path / "a.json").write_text(content)
    structure = read_structure(tmp_path / "a.pdb")
    assert structure.chain().pae is None
    assert structure.refusals[0].startswith("a.json ")


def test_other_json_beside_a_model_is_ignored(tmp_path):
    (tmp_path / "a.pdb").write_bytes(pdb_bytes(peptide()))
    (tmp_path / "a.json").write_text('{"domains": [], "pae": "a_pae.json"}')
    assert read_structure(tmp_path / "a.pdb").refusals == ()


def test_alphafold_3_rows_agree_with_its_own_token_list(shared):
    folder = shared / "awkward-files"
    full = json.loads((folder / "fold_aurka_0_tpx2_0_full_data_0.json").read_text())
    rows = np.flatnonzero(np.array(full["token_chain_ids"]) == "B")
    chain = read_structure(folder / "fold_aurka_0_tpx2_0_model_0.cif").chain("B")
    assert chain.pae == pytest.approx(np.array(full["pae"])[np.ix_(rows, rows)])


def test_boltz_plddt_is_the_same_from_the_model_as_from_its_partner(shared):
    path = shared / "awkward-files" / "prot_dna_ligand_model_0.cif"
    alone = parse_structure(path.read_bytes(), "alone.cif").chain()
    assert alone.plddt == pytest.approx(read_structure(path).chain().plddt, abs=0.51)


@pytest.mark.parametrize("name", ["igg.pdb", "ranked_0_refined.pdb", "AF-P1-F1-model_v4_A_D1.pdb"])
def test_the_name_decides_nothing(fold, name):
    ca, b, plddt = fold
    read = [
        parse_structure(trace_bytes(ca, v), name).b_column for v in (b, plddt_to_b(plddt), plddt)
    ]
    assert read == [BColumn.B_FACTOR, BColumn.B_FACTOR, BColumn.PLDDT]


def test_stale_notes_and_titles_give_way(fold):
    ca, b, plddt = fold

    def read(values, header):
        return parse_structure(trace_bytes(ca, values, header), "x").b_column

    assert read(plddt, ["EXPDTA    X-RAY DIFFRACTION", *note("HOLDS PLDDT")]) is BColumn.B_FACTOR
    assert read(b, note("HOLDS PLDDT")) is read(plddt_to_b(plddt), [TITLE]) is BColumn.B_FACTOR
    assert read(plddt, note("IS NOT PLDDT")) is BColumn.PLDDT


def test_a_note_settles_what_the_values_cannot():
    def read(words):
        return parse_structure(trace_bytes(helix(6), RAMP, note(words)), "x").b_column

    assert (read("HOLDS PLDDT"), read("IS NOT PLDDT")) == (BColumn.PLDDT, BColumn.B_FACTOR)


def test_other_scores_are_not_plddt(fold):
    ca, _, plddt = fold
    swiss = ["EXPDTA    THEORETICAL MODEL (SWISS-MODEL SERVER)"]
    designed, built = plddt > 90, np.where(plddt > 85, 100, plddt)
    for values, header in [(plddt / 100, swiss), (plddt / 150, []), (designed, []), (built, [])]:
        structure = parse_structure(trace_bytes(ca, values, header), "x")
        assert (structure.b_column, structure.chain().plddt) == (BColumn.NOTHING, None)
    assert parse_structure(trace_bytes(ca, plddt / 100), "x").b_column is BColumn.PLDDT


def test_low_fractions_on_an_unfolded_chain_are_plddt():
    values = np.round(0.25 + 0.05 * np.sin(np.arange(60)), 2)
    ca = np.arange(60)[:, None] * (3.8, 0, 0)
    assert parse_structure(trace_bytes(ca, values), "x").chain().plddt == pytest.approx(
        100 * values
    )


def test_a_rank_finds_its_pae_in_a_folder_and_in_an_archive(tmp_path):
    folder = tmp_path / "job"
    folder.mkdir()
    (folder / "ranked_1.pdb").write_bytes(DIMER)
    (folder / "ranking_debug.json").write_text('{"order": ["model_1_ptm", "model_4_ptm"]}')
    for model in (1, 4):
        matrix = np.full((7, 7), model).tolist()
        (folder / f"pae_model_{model}_ptm.json").write_text(json.dumps({"pae": matrix}))
    with tarfile.open(tmp_path / "job.tar.gz", "w:gz") as archive:
        archive.add(folder, "job")
    for item in find_items([str(folder), str(tmp_path / "job.tar.gz")]):
        assert read_item(item).reread().pae.tolist() == [[4] * 7] * 7
    (folder / "ranking_debug.json").write_text('{"order": ["a", "../b"]}')
    assert "does not say which model" in read_structure(folder / "ranked_1.pdb").refusals[0]


@pytest.mark.parametrize("matrix", [numbered(7), numbered(7)[None]])
def test_chai_has_a_bare_array(tmp_path, matrix):
    (tmp_path / "pred.model_idx_2.pdb").write_bytes(DIMER)
    np.save(tmp_path / "pae.model_idx_2.npy", matrix)
    assert np.array_equal(read_structure(tmp_path / "pred.model_idx_2.pdb").pae, numbered(7))


@pytest.mark.parametrize("as_array", [False, True])
def test_nothing_is_unpickled(tmp_path, as_array):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    stream = io.BytesIO()
    np.save(stream, np.array([Trap()])) if as_array else pickle.dump(Trap(), stream)
    (tmp_path / "a.pdb").write_bytes(DIMER)
    (tmp_path / "result").write_bytes(stream.getvalue())
    structure = read_structure(tmp_path / "a.pdb", pae=tmp_path / "result")
    assert structure.refusals[0].startswith("result ")
    assert not (tmp_path / "sprung").exists()


def modelcif(pairs):
    """A dimer in mmCIF, and ModelCIF's tables with its PAE and a second metric."""
    sites = [(c, n) for c, count in (("A", 3), ("B", 4)) for n in range(1, count + 1)]
    tags = "group_PDB id label_atom_id label_comp_id label_asym_id label_seq_id auth_asym_id"
    text = "data_x\nloop_\n" + "".join(
        f"_atom_site.{tag}\n" for tag in f"{tags} auth_seq_id Cartn_x Cartn_y Cartn_z".split()
    )
    for row, ((chain, number), (x, y, z)) in enumerate(zip(sites, helix(7), strict=True)):
        text += f"ATOM {row} CA ALA {chain} {number} {chain.lower()} {number + 50} {x} {y} {z}\n"
    text += "loop_\n_ma_qa_metric.id\n_ma_qa_metric.type\n1 'contact probability'\n2 PAE\n"
    tags = "label_asym_id_1 label_seq_id_1 label_asym_id_2 label_seq_id_2 metric_id metric_value"
    table = "loop_\n" + "".join(f"_ma_qa_metric_local_pairwise.{tag}\n" for tag in tags.split())
    for i, j in pairs:
        pair = " ".join(map(str, (*sites[i], *sites[j])))
        table += f"{pair} 2 {numbered(7)[i, j]}\n{pair} 1 0.5\n"
    return text, table


@pytest.mark.parametrize("place", ["a.cif", "a_local_pairwise_qa.cif", "a.zip"])
def test_modelcif_holds_pae_inside_or_beside(tmp_path, place):
    text, table = modelcif(list(np.ndindex(7, 7))[::-1])
    listed = "_ma_entry_associated_files.file_url a.zip\n"
    (tmp_path / "a.cif").write_text(text + (table if place == "a.cif" else listed))
    if place == "a.zip":
        with zipfile.ZipFile(tmp_path / place, "w") as archive:
            archive.writestr("a_local_pairwise_qa.cif", "data_x\n" + table)
    elif place != "a.cif":
        (tmp_path / place).write_text("data_x\n" + table)
    structure = read_structure(tmp_path / "a.cif").reread()
    assert np.array_equal(structure.pae, numbered(7))
    assert structure.pae_source == place


def test_one_triangle_of_pairs_is_mirrored_and_less_is_refused():
    triangle = list(zip(*np.triu_indices(7, 1), strict=True))
    upper = np.triu(numbered(7), 1)
    structure = parse_structure("".join(modelcif(triangle)).encode(), "a.cif")
    assert np.array_equal(structure.pae, upper + upper.T)
    structure = parse_structure("".join(modelcif(triangle[1:])).encode(), "a.cif")
    assert "does not give the PAE of all 7" in structure.refusals[0]


def test_pae_can_be_chosen_or_turned_off(tmp_path):
    (tmp_path / "a.pdb").write_bytes(DIMER)
    (tmp_path / "a.json").write_text(json.dumps({"pae": np.ones((7, 7)).tolist()}))
    np.save(tmp_path / "mine.npy", numbered(7))
    mine = read_structure(tmp_path / "a.pdb", pae=tmp_path / "mine.npy").reread()
    assert np.array_equal(mine.pae, numbered(7))
    for without in (read_structure(tmp_path / "a.pdb", pae=False), mine.reread(pae=False).reread()):
        assert (without.pae, without.chain("A").pae, without.pae_source) == (None, None, "")
    assert read_structure(tmp_path / "a.pdb").reread(pae=False).reread(pae=True).pae.sum() == 49
    with pytest.raises(FoldlensError, match=r"absent\.json cannot be read"):
        mine.reread(pae=tmp_path / "absent.json")


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("af2_ranked/ranked_0.pdb", 64),
        ("modelcif_zip/ranked_0.cif", 64),
        ("colabfold_2022/test_fab41_unrelaxed_rank_1_model_3.pdb", 59),
        ("chai_server/pred.rank_0.cif", 120),
        ("alphalink2_dimer/AlphaLink2_model_0_seed_97923_0.058.pdb", 128),
        ("af3_zst/job_model.cif.zst", 176),
    ],
)
def test_predictors_own_files(shared, name, size):
    structure = read_structure(shared / "awkward-files" / "reported" / name)
    assert (structure.b_column, structure.pae.shape) == (BColumn.PLDDT, (size, size))


def test_a_note_that_denies_plddt_makes_no_prediction(fold):
    ca, b, plddt = fold
    header = note("IS NOT PLDDT")
    assert not parse_structure(trace_bytes(ca, b, header), "x").source.predicted
    built = parse_structure(trace_bytes(ca, np.where(plddt > 85, 100, plddt), header), "x")
    assert built.chain().plddt is None
