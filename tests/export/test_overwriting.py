import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from awkward import FILES, analysed, load
from foldlens.errors import FoldlensError
from foldlens.export import file_names
from foldlens.export.options import ExportOptions
from foldlens.export.writing import export
from foldlens.inputs.overwriting import WouldOverwrite, check_output
from foldlens.structure.reading import read_structure

FROZEN = Path(__file__).parent / "frozen"
PIECES = ExportOptions(per_domain=True)
PAE = json.dumps({"pae": np.ones((9, 9)).tolist()}).encode()


def names(folder):
    return sorted(each.name for each in folder.iterdir())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("other.pdb", FILES["plain"]),
        ("other.cif.gz", gzip.compress(FILES["mmcif"])),
        ("structure.txt", FILES["plain"]),
        ("other.json", PAE),
        ("other_confidences.json.gz", gzip.compress(PAE)),
        ("ranking_debug.json", b'{"order": ["model_1"]}'),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_not_ours_is_replaced_only_on_request(name, content, tmp_path):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(WouldOverwrite, match="--overwrite"):
        export(*load("plain"), path)
    assert path.read_bytes() == content
    export(*load("plain"), path, ExportOptions(overwrite=True))
    assert path.read_bytes() != content


@pytest.mark.parametrize("name", ["x.pdb", "x.cif.gz", "x.json", "x.tsv", "x.fasta", "x.pml"])
def test_our_own_export_is_replaced_without_asking(name, tmp_path):
    (tmp_path / "x.pdb.gz").write_bytes(gzip.compress(FILES["plain"]))
    before = export(*load("plain"), tmp_path / name)[0].read_bytes()
    assert export(*load("trace"), tmp_path / name)[0].read_bytes() != before


@pytest.mark.parametrize("name", ["format-1.pdb", "format-1.cif"])
def test_an_export_of_the_first_release_gives_way_only_to_its_own_atoms(name, tmp_path):
    structure = read_structure(FROZEN / name)
    own = structure, [analysed(chain) for chain in structure.chains]
    path, x = Path(shutil.copy(FROZEN / name, tmp_path)), b"%g" % structure.chains[0].ca[1, 1]
    with pytest.raises(WouldOverwrite, match="may have changed"):  # it may be the only copy
        export(*load("trace"), path)
    path.write_bytes(path.read_bytes().replace(x, x[:-2] + b"00"))
    with pytest.raises(WouldOverwrite, match="may have changed"):
        export(*own, path)
    shutil.copy(FROZEN / name, path)
    export(*own, path)
    assert path.read_bytes() != (FROZEN / name).read_bytes()


def test_an_edited_sequence_is_neither_removed_nor_replaced(tmp_path):
    structure, _ = load("plain")
    fine, coarse = ([analysed(structure.chain("A"), np.arange(12) // n)] for n in (4, 12))
    tagged = export(structure, fine, tmp_path / "x.fasta", PIECES)[2]
    tagged.write_text(tagged.read_text() + "HHHHHH\n")
    export(structure, coarse, tmp_path / "x.fasta", PIECES)
    assert names(tmp_path) == ["x_A_D1.fasta", "x_A_D3.fasta"]
    with pytest.raises(WouldOverwrite, match="has changed"):
        export(structure, fine, tmp_path / "x.fasta", PIECES)


def test_a_sequence_of_the_first_release_is_removed_only_if_it_is_the_structures(tmp_path):
    structure, _ = load("plain")
    chain = structure.chain("A")
    chopping = "{}-{}_{}-{}".format(*map(chain.label, (0, 2, 9, 11)))
    letters = chain.sequence[:3] + chain.sequence[9:]
    for number, tag in ((2, ""), (3, "HHHHHH")):
        text = f">plain_A_D{number} {chopping} CATH=3\n{letters}{tag}\n"
        (tmp_path / f"x_A_D{number}.fasta").write_text(text)
    export(structure, [analysed(chain, [0] * 12)], tmp_path / "x.fasta", PIECES)
    assert names(tmp_path) == ["x_A_D1.fasta", "x_A_D3.fasta"]


@pytest.mark.parametrize("name", ["x.pdb", "x.cif"])
def test_an_export_that_was_changed_elsewhere_is_no_longer_ours(name, tmp_path):
    (path,) = export(*load("plain"), tmp_path / name)
    path.write_bytes(path.read_bytes().replace(b"HOH", b"DOD"))
    with pytest.raises(WouldOverwrite, match="did not write"):
        export(*load("plain"), path)


def test_a_file_annotated_in_place_stays_the_users(tmp_path):
    (path := tmp_path / "mine.pdb").write_bytes(FILES["plain"])
    export(read_structure(path), load("plain")[1], path, ExportOptions(replace_input=True))
    with pytest.raises(WouldOverwrite):
        export(*load("trace"), path)


def test_a_table_takes_the_place_of_no_structure_and_no_input(tmp_path):
    (path,) = export(*load("plain"), tmp_path / "x.pdb")
    with pytest.raises(WouldOverwrite, match="is a structure"):
        check_output(path)
    with pytest.raises(FoldlensError, match="is an input"):
        check_output(path, [path], overwrite=True)


def test_the_sequence_that_a_model_was_predicted_from_is_kept(tmp_path):
    (tmp_path / "x.pdb").write_bytes(FILES["plain"])
    (tmp_path / "x.fasta").write_text(">query\nAAAA\n")
    with pytest.raises(WouldOverwrite, match="belongs to a structure"):
        export(*load("plain"), tmp_path / "x.fasta")


@pytest.mark.parametrize("most_listed", [2, 2000])
@pytest.mark.parametrize("ending", ["pdb", "cif.gz", "fasta"])
def test_a_coarser_export_removes_our_own_pieces_and_nothing_else(
    ending, most_listed, tmp_path, monkeypatch
):
    monkeypatch.setattr(file_names, "_MOST_LISTED", most_listed)
    structure, (_, other) = load("plain")
    fine = [analysed(structure.chain("A"), np.arange(12) // 2), other]
    export(structure, fine, tmp_path / f"x.{ending}", PIECES)
    export(structure, fine, tmp_path / f"x_A.{ending}", PIECES)
    (tmp_path / f"x_A_D3.{ending}").write_bytes(FILES["plain"])
    export(structure, fine, tmp_path / f"x_A_D9.{ending}")
    before = set(names(tmp_path))
    coarse = [analysed(structure.chain("A"), [0] * 12)]
    export(structure, coarse, tmp_path / f"x.{ending}", PIECES)
    assert before - set(names(tmp_path)) == {f"x_A_D{n}.{ending}" for n in (2, 4, 5, 6)}


def test_the_piece_being_read_is_never_removed(tmp_path):
    second = export(*load("trace"), tmp_path / "x.pdb", PIECES)[1]
    structure = read_structure(second)
    export(structure, [analysed(structure.chain(), [0] * 4)], tmp_path / "x.pdb", PIECES)
    assert second.exists()


def test_some_domains_alone_keep_their_numbers_and_their_fellows(tmp_path):
    for only in (("A", 1), ("A", 0)):
        export(*load("plain"), tmp_path / "x.pdb", ExportOptions(True, only=frozenset([only])))
    assert names(tmp_path) == ["x_A_D1.pdb", "x_A_D2.pdb"]
