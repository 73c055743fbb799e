import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from builders import helix, pdb_bytes, peptide, trace_bytes
from foldlens.classify.trained import load_model
from foldlens.export import writing
from foldlens.structure.reading import read_structure
from foldlens_app.cli.common import running
from foldlens_app.cli.main import main
from processes import (
    FOLDLENS,
    PATIENCE,
    Gate,
    descendants,
    is_running,
    started,
    wait_for,
    write_helices,
)


@pytest.fixture
def foldlens(capsys):
    """Runs a command here, and gives its status, its rows and its messages."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        table, messages = capsys.readouterr()
        return status, list(csv.DictReader(io.StringIO(table), delimiter="\t")), messages

    return run


@pytest.fixture
def complex_path(examples):
    return examples / "2XHE.pdb.gz"


def test_domains_has_a_row_for_each_chain(foldlens, complex_path, munc18):
    status, rows, messages = foldlens("domains", complex_path, "-k", 3)
    assert (status, messages) == (0, "")
    assert " ".join(rows[0]).startswith("file chain residues domains chopping confidence")
    assert [(row["file"], row["chain"], int(row["residues"])) for row in rows] == [
        (str(complex_path), chain.name, len(chain)) for chain in munc18.chains
    ]
    assert all(row["domains"] == "3" and row["chopping"].count(",") == 2 for row in rows)


def test_classify_has_a_row_for_each_domain_and_json_agrees(foldlens, complex_path, tmp_path):
    arguments = ("classify", complex_path, "--chain", "A", "-k", 3)
    status, rows, _ = foldlens(*arguments)
    assert " ".join(rows[0]).startswith(
        "file chain domain chopping cath cath_name cath_probability cath_best "
        "scope scope_name scope_probability scope_best"
    )
    assert (status, [row["domain"] for row in rows]) == (0, ["D1", "D2", "D3"])
    assert foldlens(*arguments, "--json", "-o", tmp_path / "x.json") == (0, [], "")
    (chain,) = json.loads((tmp_path / "x.json").read_text())["chains"]
    for row, domain in zip(rows, chain["domains"], strict=True):
        cath = domain["classes"][0]
        assert (domain["chopping"], cath["best"]["code"]) == (row["chopping"], row["cath_best"])
        assert len(cath["levels"]) == 4
        assert cath["neighbours"]


def test_a_model_file_adds_columns_and_leaves_the_others_as_they_were(foldlens, examples):
    model = Path(__file__).parents[1] / "classify" / "frozen" / "logistic-1.flmodel"
    arguments = ("classify", examples / "1A8O.pdb.gz", "--whole")
    (plain,), (row,) = foldlens(*arguments)[1], foldlens(*arguments, "--model", model)[1]
    assert plain.items() < row.items()
    assert row["model_best"] in load_model(model).labels
    status, _, messages = foldlens(*arguments, "--model", "missing.flmodel")
    assert (status, "missing.flmodel cannot be read" in messages) == (1, True)


def test_whole_takes_each_chain_as_one_domain(foldlens, complex_path, munc18):
    _, rows, _ = foldlens("classify", complex_path, "--whole")
    assert [int(row["residues"]) for row in rows] == [len(chain) for chain in munc18.chains]


def test_an_annotated_file_keeps_its_domains_unless_told_otherwise(
    foldlens, complex_path, tmp_path
):
    path = tmp_path / "x.cif"
    assert foldlens("export", complex_path, "-o", path, "--chain", "A", "-k", 7) == (0, [], "")
    assert foldlens("domains", path)[1][0]["domains"] == "7"
    assert foldlens("domains", path, "--method", "auto")[1][0]["domains"] != "7"


def test_failures_are_reported_and_so_is_the_rest(foldlens, tmp_path):
    first, second = write_helices(tmp_path, 2)
    second.with_suffix(".json").write_text(json.dumps({"pae": np.ones((5, 5)).tolist()}))
    (tmp_path / "impossible.pdb").write_bytes(trace_bytes(helix(40) / 10))
    (tmp_path / "empty\nname.pdb").touch()
    status, rows, messages = foldlens("domains", tmp_path, tmp_path / "missing.pdb")
    assert (status, [row["residues"] for row in rows]) == (1, ["30", "31", "40"])
    assert (rows[2]["domains"], float(rows[2]["confidence"])) == ("0", 0)
    named = ["empty name.pdb", "helix001.json", "impossible.pdb", "missing.pdb"]
    assert all(name in line for name, line in zip(named, messages.splitlines(), strict=True))
    status, rows, messages = foldlens("domains", first, "-k", 20)
    assert (status, rows) == (1, [])
    assert first.name in messages
    assert foldlens("export", tmp_path / "impossible.pdb", "-o", tmp_path / "x.pdb")[0] == 1
    assert len(read_structure(tmp_path / "x.pdb").chain()) == 40


def test_chains_with_one_name_have_different_keys(foldlens, tmp_path):
    path = tmp_path / "x.pdb"
    path.write_bytes(
        pdb_bytes(peptide(9, chain=""), "TER", peptide(8, chain="", origin=(30, 0, 0)))
    )
    _, rows, _ = foldlens("domains", path)
    assert [(row["chain"], row["chain_key"]) for row in rows] == [("", "#1"), ("", "#2")]
    assert foldlens("domains", path, "--chain", "#2")[1] == rows[1:]


def test_a_list_gives_each_input_its_chain_and_k(foldlens, complex_path, tmp_path):
    (tmp_path / "list.csv").write_text(f"File;Chain;K\n{complex_path};B;2\n{complex_path};A;5\n")
    _, rows, _ = foldlens("domains", "--list", tmp_path / "list.csv")
    assert [(row["chain"], row["domains"]) for row in rows] == [("B", "2"), ("A", "5")]


@pytest.mark.parametrize("command", ["domains", "classify", "export"])
def test_the_output_never_replaces_an_input(command, foldlens, tmp_path):
    (path,) = write_helices(tmp_path, 1)
    path.with_suffix(".json").write_text(json.dumps({"pae": np.ones((30, 30)).tolist()}))
    (tmp_path / "list.tsv").write_text(path.name)
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    for target in before:
        status, _, messages = foldlens(command, "--list", tmp_path / "list.tsv", "-o", target)
        assert (status, "is an input" in messages) == (1, True)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_a_folder_is_exported_to_a_folder(foldlens, tmp_path):
    write_helices(tmp_path / "in", 2)
    arguments = ("-o", tmp_path / "out", "--format", "fasta", "--per-domain", "-k", 1)
    assert foldlens("export", tmp_path / "in", *arguments) == (0, [], "")
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["helix000_A_D1.fasta", "helix001_A_D1.fasta"]


@pytest.fixture
def interrupted(foldlens, monkeypatch):
    """Runs an export that is stopped with helix002 written, but not yet in the journal."""
    export = writing.export

    def interrupt(structure, *arguments):
        written = export(structure, *arguments)
        if structure.stem == "helix002":
            raise KeyboardInterrupt
        return written

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(writing, "export", interrupt)
            assert foldlens("export", *arguments)[0] == 130

    return run


def files_below(folder):
    return sorted(str(each.relative_to(folder)) for each in folder.rglob("*") if each.is_file())


@pytest.mark.parametrize("out", ["", "out"])
@pytest.mark.parametrize("form", ["cif", "pml", "pdb --per-domain -k 1"])
def test_a_resumed_export_among_its_inputs_writes_what_a_whole_one_does(
    out, form, foldlens, interrupted, tmp_path
):
    def arguments(folder):
        return folder, "-o", folder / out, "--format", *form.split()

    for name in ("whole", "resumed"):
        write_helices(tmp_path / name, 4)
    assert foldlens("export", *arguments(tmp_path / "whole")) == (0, [], "")
    interrupted(*arguments(tmp_path / "resumed"))
    status, _, messages = foldlens("export", *arguments(tmp_path / "resumed"))
    assert (status, "Resuming: 2 of 4" in messages) == (0, True)
    assert files_below(tmp_path / "resumed") == files_below(tmp_path / "whole")
    status, _, messages = foldlens("export", *arguments(tmp_path / "resumed"))
    assert ("4 earlier exports" if out else "would replace the input") in messages
    assert files_below(tmp_path / "resumed") == files_below(tmp_path / "whole")


def test_a_resumed_export_keeps_nothing_that_other_options_wrote(foldlens, interrupted, tmp_path):
    write_helices(tmp_path, 4)
    arguments = (tmp_path, "-o", tmp_path, "--format", "cif", "-k", 1)
    interrupted(*arguments)
    assert foldlens("export", *arguments, "--b-column", "domain")[0] == 0
    assert foldlens("export", *arguments)[0] == 0
    assert len(files_below(tmp_path)) == 8
    for path in tmp_path.glob("*.cif"):
        found, original = (
            read_structure(each).chain() for each in (path, path.with_suffix(".pdb"))
        )
        assert (found.b_factors == original.b_factors).all()
        assert (found.b_factors != 1).all()


@pytest.mark.parametrize(
    "arguments",
    [
        "domains",
        "domains x.pdb -k 0",
        "domains x.pdb --jobs many",
        "classify x.pdb --whole -k 2",
        "domains x.pdb -o new.pdb",
        "domains x.pdb -o new.xlsx",
        "export x.pdb",
        "export x.pdb -o x.doc",
        "export x.pdb y.pdb -o z.pdb",
        "export x.pdb -o x.html --per-domain",
    ],
)
def test_bad_usage_exits_with_2(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())


def test_one_file_needs_no_workers_and_no_heavy_library(complex_path, tmp_path):
    commands = [["classify", str(complex_path)], ["export", str(complex_path), "-o", "x.pdb"]]
    code = (
        f"import sys; from foldlens_app.cli.main import main\n"
        f"assert not any(map(main, {commands})); print(*sys.modules, file=sys.stderr)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    loaded = set(run.stderr.split())
    assert "onnxruntime" in loaded
    assert not loaded & {"joblib", "scipy", "sklearn", "numba", "networkx", "Bio", "PySide6"}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_no_worker_and_resumes(stop, foldlens, tmp_path):
    paths, output = write_helices(tmp_path / "in", 20), tmp_path / "out.tsv"
    foldlens("domains", *paths, "--jobs", 1, "-o", tmp_path / "expected.tsv")
    output.write_text("an earlier table")
    command = ("domains", *paths, "-o", output, "--jobs")
    with closing(Gate(paths[10])) as gate, started(*FOLDLENS, *command, 2) as run:
        gate.reader(run.pid)
        wait_for(lambda: (tmp_path / "out.tsv.resume").read_bytes().count(b"\n") > 5)
        workers = descendants(run.pid)
        # A terminal sends Ctrl-C to every process of the job.
        (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        _, messages = run.communicate(timeout=PATIENCE)
        wait_for(lambda: not any(map(is_running, workers)))
        gate.restore()
    if stop == signal.SIGINT:
        assert run.returncode == 130
        assert messages == "foldlens: Stopped. The same command goes on from here.\n"
    assert output.read_text() == "an earlier table"
    status, _, messages = foldlens(*command, 1)
    assert (status, "Resuming" in messages) == (0, True)
    assert output.read_text() == (tmp_path / "expected.tsv").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["expected.tsv", "in", "out.tsv"]


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    write_helices(tmp_path, 10)
    with started(*FOLDLENS, "domains", tmp_path, "--jobs", 2) as run:
        assert run.stdout.readline().startswith("file\t")
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == ("", 141)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    write_helices(tmp_path, 3)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    with (
        started(*FOLDLENS, "domains", tmp_path, stderr=theirs) as run,
        os.fdopen(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        assert len(run.stdout.readlines()) == 4
        shown = b""
        with suppress(OSError):
            while block := screen.read(4096):
                shown += block
    assert b"0/3" in shown


@pytest.mark.parametrize("name", ["other.pdb", "d1asha_", "models.tar", "other_pae.json"])
def test_a_table_takes_a_structures_place_only_on_request(name, foldlens, tmp_path):
    (path,) = write_helices(tmp_path, 1)
    content = b'{"pae": [[0]]}' if "pae" in name else trace_bytes(helix(30))
    (tmp_path / name).write_bytes(content)
    status, _, messages = foldlens("domains", "-o", tmp_path / name, path)
    assert (status, "--overwrite" in messages) == (1, True)
    assert (tmp_path / name).read_bytes() == content
    if name != "models.tar":
        assert foldlens("domains", "-o", tmp_path / name, path, "--overwrite")[0] == 0
        assert (tmp_path / name).read_text().startswith("file\t")


def test_an_output_named_json_holds_json(foldlens, examples, tmp_path):
    foldlens("classify", examples / "1A8O.pdb.gz", "-o", tmp_path / "x.json")
    assert json.loads((tmp_path / "x.json").read_text())["chains"][0]["residues"] == 70


def test_classify_says_why_a_chain_has_no_row(foldlens, tmp_path):
    (tmp_path / "x.pdb").write_bytes(pdb_bytes(peptide(5)))
    status, rows, messages = foldlens("classify", tmp_path / "x.pdb")
    assert (status, rows) == (0, [])
    assert "1 chain with no domain" in messages


def test_a_mistyped_command_does_not_open_the_window(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["domain", "x.pdb"])
    assert "did you mean domains?" in capsys.readouterr().err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output_gets_one_sentence(examples):
    with Path("/dev/full").open("wb") as full:
        command = [*FOLDLENS, "domains", examples / "1A8O.pdb.gz"]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (1, "foldlens: No space left on device.\n")


def in_shell(redirection, *arguments):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *FOLDLENS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_closed_standard_output_matters_only_to_a_table_sent_there(tmp_path):
    (path,) = write_helices(tmp_path, 1)
    ended = in_shell(">&-", "domains", path)
    assert (ended.returncode, ended.stderr) == (1, "foldlens: Standard output is closed.\n")
    assert in_shell(">&-", "--help").stderr == ended.stderr
    assert in_shell(">&-", "domains", path, "-o", tmp_path / "x.tsv").returncode == 0
    assert len((tmp_path / "x.tsv").read_text().splitlines()) == 2


@pytest.mark.parametrize("redirection", ["2>&-", "2</dev/null"])
def test_messages_with_nowhere_to_go_spoil_no_table(redirection, tmp_path):
    ended = in_shell(redirection, "domains", "missing.pdb", *write_helices(tmp_path, 1))
    firsts = [line.split("\t")[0] for line in ended.stdout.splitlines()]
    assert (ended.returncode, firsts) == (1, ["file", str(tmp_path / "helix000.pdb")])
    assert in_shell(redirection, "domains").returncode == 2


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("Failed to allocate memory")])
def test_running_out_of_memory_gets_one_sentence(error, foldlens, monkeypatch):
    monkeypatch.setattr(running, "find_items", Mock(side_effect=error))
    status, _, messages = foldlens("domains", "x.pdb")
    assert (status, messages.startswith("foldlens: There is not enough memory")) == (1, True)
