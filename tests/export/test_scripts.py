import json
import os
import re
import shutil
import subprocess

import pytest

from awkward import FILES, HOSTILE, analysed, load
from foldlens.export.palette import analysis_colours
from foldlens.export.writing import export
from foldlens.structure.reading import parse_structure

# Runs each script or opens each file, and reports the colour and segment of each C-alpha by place.
DRIVER = """
import json
from pymol import cmd
found = {}
for path in json.load(open("jobs.json")):
    cmd.reinitialize()
    cmd.load(path)
    cmd.sync()
    atoms = []
    cmd.iterate_state(1, "name CA", "atoms.append((x, y, z, color, segi))", space={"atoms": atoms})
    found[path] = [
        (x, y, z, "#%02X%02X%02X" % tuple(round(255 * c) for c in cmd.get_color_tuple(hue)), segi)
        for x, y, z, hue, segi in atoms
    ]
    if path.endswith("trace.pdb"):
        cmd.save(path.replace("trace.pdb", "saved.pdb"))
json.dump(found, open("found.json", "w"))
"""


def with_hostile_names(kind):
    structure = parse_structure(FILES[kind], HOSTILE.replace("/", ""))
    return structure, [analysed(chain, titles={0: HOSTILE}) for chain in structure.chains]


@pytest.fixture(scope="module")
def in_pymol(tmp_path_factory):
    """What PyMOL made of every kind of file, from a folder other than the scripts' own."""
    if not (pymol := shutil.which("pymol")):
        pytest.skip("needs PyMOL")
    folder, elsewhere = tmp_path_factory.mktemp("scripts"), tmp_path_factory.mktemp("cwd")
    paths = {
        kind: export(*with_hostile_names(kind), folder / f"{kind} é.pml")[-1] for kind in FILES
    }
    for name in ("annotated.pdb", "annotated.cif"):
        (paths[name],) = export(*with_hostile_names("insertion codes"), folder / name)
    (paths["trace.pdb"],) = export(*load("trace"), folder / "trace.pdb")
    (elsewhere / "jobs.json").write_text(json.dumps([str(path) for path in paths.values()]))
    (elsewhere / "driver.py").write_text(DRIVER)
    # Debian's wrapper runs the first python3 on the path, which must not be ours.
    environment = {**os.environ, "PATH": os.defpath}
    run = subprocess.run(
        [pymol, "-ckq", "driver.py"], cwd=elsewhere, env=environment, capture_output=True, text=True
    )
    assert not re.search(r"Error|Traceback|^ran$", run.stdout + run.stderr, re.MULTILINE), (
        run.stdout
    )
    found = json.loads((elsewhere / "found.json").read_text())
    return {"saved": folder / "saved.pdb"} | {
        kind: {place(xyz): (colour, segment) for *xyz, colour, segment in found[str(path)]}
        for kind, path in paths.items()
    }


def place(xyz):
    return tuple(round(1000 * value) for value in xyz)


@pytest.mark.parametrize("kind", FILES)
def test_pymol_colours_each_residue_by_its_domain(kind, in_pymol):
    analyses = load(kind)[1]
    for analysis, own in zip(analyses, analysis_colours(analyses), strict=True):
        colours = [in_pymol[kind][place(xyz)][0] for xyz in analysis.chain.ca]
        assert colours == [own[each] for each in analysis.split.partition.domain_of]


def test_pymol_opens_annotated_files(in_pymol):
    (analysis,) = load("insertion codes")[1]
    places = [place(xyz) for xyz in analysis.chain.ca]
    assert set(in_pymol["annotated.cif"]) == set(places)
    segments = [in_pymol["annotated.pdb"][each][1] for each in places]
    assert segments == [""] * 9


def test_saving_from_pymol_keeps_the_chain_in_order(in_pymol):
    lines = in_pymol["saved"].read_text().splitlines()
    assert [int(x[22:26]) for x in lines if x[12:16] == " CA "] == list(range(1, 13))


@pytest.mark.parametrize(
    ("kind", "first_domain"),
    [
        ("negative numbers", "/A:-6--4,1-4"),
        ("insertion codes", "/A:2X,3X,4A,4B,5"),
        ("charmm", "/PROA:2-3,7-9"),
        ("long chain name", "/X1:2-4,9-12"),
    ],
)
def test_chimerax_selections(kind, first_domain, tmp_path):
    coordinates, script = export(*load(kind), tmp_path / "x.cxc")
    assert f'open "./{coordinates.name}"' in script.read_text()
    assert f"_D1 foldlens_model & {first_domain} & ~solvent\n" in script.read_text()


def test_text_cannot_add_a_chimerax_command(tmp_path):
    _, script = export(*with_hostile_names("hostile text"), tmp_path / 'a";close\n.cxc')
    text = script.read_text()
    commands = {line.split()[0] for line in text.splitlines() if line}
    assert commands == {"#", "open", "name", "hide", "cartoon", "color", "view"}
    assert not set(text) & set(";\\<")
    assert text.count('"') == 4
