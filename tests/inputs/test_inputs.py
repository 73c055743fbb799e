import gzip
import io
import json
import lzma
import os
import random
import tarfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from xopen import xopen

from builders import helix, trace_bytes
from foldlens.errors import FoldlensError
from foldlens.inputs import archives
from foldlens.inputs.items import Preloader, read_item
from foldlens.inputs.listing import Given, find_items, read_content
from foldlens.inputs.lists import read_list

TEXT = trace_bytes(helix(30))
KINDS = [".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst", ".zip"]


def write_tree(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def write_archive(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return str(path)
    with xopen(path, "wb", threads=0) as stream, tarfile.open(None, "w|", stream) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return str(path)


def pae(value):
    return json.dumps({"pae": np.full((30, 30), value).tolist()}).encode()


MIXED = {
    "README": b"ATOM records are described elsewhere.\n",
    "b/d1abca_": TEXT,
    "b/d1abc.1": gzip.compress(TEXT),
    "a.PDB": TEXT,
    "a.json": pae(1),
    "notes.md": TEXT,
    "b/e.pdb.xz": lzma.compress(TEXT),
    "b/f.mmtf": b"",
    "plot.png": b"\x89PNG",
    "b/._a.pdb": b"\0\5",
    "b/c/empty.cif.gz": b"",
    "b/run.xtc": bytes(range(256)),
}
STRUCTURES = ["a.PDB", "b/c/empty.cif.gz", "b/d1abc.1", "b/d1abca_", "b/e.pdb.xz", "b/f.mmtf"]


def test_a_folder_is_searched_for_structures_only(tmp_path, monkeypatch):
    write_tree(tmp_path / "in", MIXED)
    (tmp_path / "in" / "b" / "loop").symlink_to(tmp_path / "in")
    os.mkfifo(tmp_path / "in" / "pipe")
    monkeypatch.chdir(tmp_path)
    assert [item.file for item in find_items(["./in"])] == [f"./in/{name}" for name in STRUCTURES]


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_is_searched_as_a_folder_is(kind, tmp_path):
    path = write_archive(tmp_path / f"in{kind}", MIXED)
    items = find_items([str(tmp_path)])
    assert sorted(item.file for item in items) == [f"{path}/{name}" for name in STRUCTURES]
    assert len(read_item(items[0]).chain()) == 30


@pytest.mark.parametrize("kind", KINDS)
def test_each_model_finds_its_own_pae_wherever_that_lies(kind, tmp_path):
    files = [(f"{n}/AF-P1-F1-model_v4.pdb.gz", gzip.compress(TEXT)) for n in range(6)]
    files += [(f"{n}/AF-P1-F1-predicted_aligned_error_v4.json", pae(n)) for n in range(6)]
    random.Random(0).shuffle(files)
    items = find_items([write_archive(tmp_path / f"in{kind}", dict(files))])
    expected = [int(Path(item.file).parent.name) for item in items]
    assert sorted(expected) == list(range(6))
    assert [read_item(item).chain().pae.max() for item in items] == expected
    with closing(Preloader(items)) as preloader:
        loaded = [preloader.load(item) for item in items]
    if kind not in (".tar", ".zip"):  # a worker then needs nothing more
        (tmp_path / f"in{kind}").unlink()
    assert [
        read_item(*pair).chain().pae.max() for pair in zip(items, loaded, strict=True)
    ] == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_member_can_be_named_as_tables_name_it(kind, tmp_path):
    files = {"./a/x.pdb.gz": gzip.compress(TEXT), "./a/x.json": pae(3), "./b.edges": b"1 2"}
    path = write_archive(tmp_path / f"in{kind}", files)
    model, graph = find_items([path], also=lambda name: name.endswith(".edges"))
    assert [read_content(each.file) for each in (graph, model)] == [b"1 2", TEXT]
    named, missing = find_items([model.file, f"{path}/a/y.pdb"])
    assert read_item(named).chain().pae.max() == 3
    assert missing.problem == f"{path} holds no file a/y.pdb."


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_replaced_during_a_run_gives_no_other_proteins(kind, tmp_path):
    files = {"a.pdb": TEXT, "b.pdb": trace_bytes(helix(30) + 1)}
    path = write_archive(tmp_path / f"in{kind}", files)
    first, second = find_items([path])
    read_item(first)
    before = Path(path).stat()
    time.sleep(0.02)  # a tick of the file system's clock
    write_archive(Path(path), dict(reversed(files.items())))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with closing(Preloader([second])) as preloader, pytest.raises(FoldlensError, match="changed"):
        read_item(second, preloader.load(second))


def test_an_archive_within_an_archive_is_reported(tmp_path):
    files = {"a.pdb": TEXT, "inner.tar.gz": b"\x1f\x8b"}
    _, inner = find_items([write_archive(tmp_path / "in.zip", files)])
    assert "in.zip/inner.tar.gz is an archive within an archive" in inner.problem


def test_a_foldcomp_database_is_an_archive(examples, tmp_path):
    foldcomp = pytest.importorskip("foldcomp", reason="needs the foldcomp extra")
    text = gzip.decompress((examples / "2XHE.pdb.gz").read_bytes()).decode()
    atoms = [line for line in text.splitlines() if line[:4] + line[21:22] == "ATOMA"]
    parts = ["\n".join(x for x in atoms if 10 <= int(x[22:26]) < end) for end in (40, 60)]
    first, second = (foldcomp.compress("x", part) + b"\0" for part in parts)
    index = f"0\t0\t{len(first)}\n7\t{len(first)}\t{len(second)}\n"
    files = {"db": first + second, "db.index": index.encode(), "db.dbtype": b"\x0c\0\0\0"}
    write_tree(tmp_path, {**files, "db.lookup": b"0\tshort\t0\n7\tlong\t0\n"})
    with foldcomp.open(str(tmp_path / "db")) as database:
        assert len(database) == 2
    items = find_items([str(tmp_path)])
    assert [(item.name, len(read_item(item).chain())) for item in items] == [
        ("short", 30),
        ("long", 50),
    ]


def test_a_proteome_counts_each_model_once(tmp_path):
    names = ["AF-P1-F1-model_v4.cif.gz", "AF-P1-F1-model_v4.pdb.gz", "AF-P2-F1-model_v4.cif.gz"]
    items = find_items([write_archive(tmp_path / "UP1.tar", dict.fromkeys(names, TEXT))])
    assert [Path(item.file).name for item in items] == names[1:]


def test_a_hard_link_in_a_tar_is_a_file(tmp_path):
    folder = write_tree(tmp_path / "in", {"a.pdb": TEXT})
    (folder / "b.pdb").hardlink_to(folder / "a.pdb")
    with tarfile.open(tmp_path / "in.tar", "w") as archive:
        archive.add(folder, "in")
    assert [len(read_item(x).chain()) for x in find_items([str(tmp_path / "in.tar")])] == [30, 30]


def test_a_truncated_archive_gives_what_it_has_and_a_problem(tmp_path):
    path = Path(write_archive(tmp_path / "in.tar", {"a.pdb": TEXT, "b.pdb": TEXT * 9}))
    path.write_bytes(path.read_bytes()[:6000])
    whole, *rest = find_items([str(path)])
    assert len(read_item(whole).chain()) == 30
    assert rest
    for item in rest:
        with pytest.raises(FoldlensError, match=r"in\.tar.* is truncated"):
            read_item(item)


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_archives_give_our_own_errors(kind, tmp_path):
    path = Path(write_archive(tmp_path / f"in{kind}", {"a.pdb": TEXT, "a.json": pae(1), "b": TEXT}))
    sound, chance, failures = path.read_bytes(), random.Random(1), 0
    for _ in range(40):
        damaged = bytearray(sound)
        for _ in range(3):
            damaged[chance.randrange(len(sound))] = chance.randrange(256)
        path.write_bytes(damaged)
        for item in find_items([str(path)]):
            try:
                read_item(item)
            except FoldlensError:
                failures += 1
    assert failures


@pytest.mark.parametrize("kind", [".tar.gz", ".zip"])
def test_an_archive_that_unpacks_without_end_is_refused(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 1_000_000)
    files = {f"{n}.pdb": b"\n" * 600_000 for n in range(5)}
    (item,) = find_items([write_archive(tmp_path / f"in{kind}", files)])
    assert "over the limit of 1 MB" in item.problem


def test_what_is_missing_or_empty_is_reported_in_its_place(tmp_path):
    given = [str(tmp_path), str(tmp_path / "no.zip"), str(tmp_path / "no.pdb")]
    reasons = ["holds no structure files", "no such file", "no such file"]
    for item, path, reason in zip(find_items(given), given, reasons, strict=True):
        with pytest.raises(FoldlensError, match=f"^{path} .*{reason}"):
            read_item(item)


def test_export_names_differ_and_stay_in_their_folder(tmp_path):
    write_tree(
        tmp_path, dict.fromkeys(["a/x.pdb", "a/x.cif", "a/X.ent", "a/x-2.pdb", "b/x.pdb"], TEXT)
    )
    escapes = ["../../x.pdb", "/etc/x.pdb", "a\\..\\..\\x.pdb", "C:/x.pdb", "...pdb/.. /x.pdb"]
    write_archive(tmp_path / "c.tar", dict.fromkeys(escapes, TEXT))
    names = [item.name for item in find_items([str(tmp_path)])]
    assert names[:5] == ["a/X", "a/x-2", "a/x-3", "a/x-4", "b/x"]
    assert len({name.lower() for name in names}) == 10
    for name in names[5:]:
        assert (tmp_path / name).resolve().is_relative_to(tmp_path / "c")
        assert not set(name) & set("\\:")


@pytest.mark.parametrize(
    "text",
    [
        "file,chain,k\nmy model.pdb,B,2\n1e10,,\n",
        "\ufeffMy proteins\r\n\r\nID;K;Chain\r\nmy model.pdb;2;B\r\n;;\r\n1e10;auto;\r\n",
        "file\tid\tchain\tk\nmy model.pdb\t\tB\t2\n\t1e10\n",
        "# mine\nmy model.pdb B 2\n\n1e10\n",
        "my model.pdb\tB\t2\n1e10\t\t\n",
        '"my model.pdb", B, 2\n1e10,,\n',
    ],
)
def test_lists_as_people_write_them(text, tmp_path):
    write_tree(tmp_path, {"my model.pdb": TEXT, "list.txt": text.encode()})
    expected = [Given(str(tmp_path / "my model.pdb"), "B", 2), Given("1e10")]
    assert read_list(tmp_path / "list.txt") == expected


def test_a_list_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for cells in (["ID", "Chain", "k"], ["1e10", "A", 3]):
        book.active.append(cells)
    book.save(tmp_path / "list.xlsx")
    assert read_list(tmp_path / "list.xlsx") == [Given("1e10", "A", 3)]


def test_one_bad_line_spoils_no_other(tmp_path):
    (tmp_path / "list.txt").write_text("1ABC, 2XHE 4ZHL\n1ABC A two\n2XHE,P00520\n1ABC A 2 x\n")
    *_, bad_k, first, second, too_long = read_list(tmp_path / "list.txt")
    assert "line 2: k must be" in bad_k.problem
    assert (first, second) == (Given("2XHE"), Given("P00520"))
    assert "line 4" in too_long.problem
