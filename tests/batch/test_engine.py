import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from awkward import FixedClassifier
from builders import helix, trace_bytes
from foldlens.batch import work
from foldlens.batch.engine import Workers, run_batch
from foldlens.batch.folder_export import FolderExport
from foldlens.batch.work import Settings
from foldlens.errors import FoldlensError
from foldlens.export.options import ExportOptions
from foldlens.export.reports import classify_columns, classify_rows
from foldlens.inputs.listing import Given, find_items
from foldlens.structure.reading import read_structure
from processes import PATIENCE, Gate, is_running, wait_for, write_helices

HERE = Workers(jobs=1)
SPLIT = Settings()


def outcomes(paths, settings=SPLIT, workers=HERE, **options):
    items = find_items(map(str, paths))
    return [outcome for _, outcome in run_batch(items, settings, workers, **options)]


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are read in this process."""
    names, read = [], work.read_item

    def note(item, preloaded):
        names.append(Path(item.file).name)
        return read(item, preloaded)

    monkeypatch.setattr(work, "read_item", note)
    return names


def test_dead_workers_cost_only_the_file_that_kills_them(tmp_path):
    paths = write_helices(tmp_path, 40)
    paths[3].write_text("not a structure")
    expected, notes = outcomes(paths), []
    with (
        ThreadPoolExecutor(1) as thread,
        closing(Gate(paths[9])) as unlucky,
        closing(Gate(paths[20])) as lethal,
    ):
        running = thread.submit(outcomes, paths, SPLIT, Workers(jobs=3), notify=notes.append)
        for gate in (unlucky, lethal, lethal):
            worker = gate.reader(os.getpid())
            if gate is unlucky:
                gate.restore()
            os.kill(worker, signal.SIGKILL)
            wait_for(lambda worker=worker: not is_running(worker))
        found = running.result(PATIENCE)
    assert found[:20] + found[21:] == expected[:20] + expected[21:]
    assert "helix003.pdb cannot be read" in found[3].problems[0]
    assert "helix020.pdb could not be analysed: its worker died" in found[20].problems[0]
    assert len(notes) == 3


def test_a_surprise_in_one_file_stops_nothing(tmp_path, monkeypatch):
    analyse = work.analyse_structure

    def fail_once(structure, *arguments, **options):
        if len(structure.chain()) == 30:
            raise MemoryError
        return analyse(structure, *arguments, **options)

    monkeypatch.setattr(work, "analyse_structure", fail_once)
    failed, fine = outcomes(write_helices(tmp_path, 2))
    assert "helix000.pdb could not be analysed: there is not enough memory" in failed.problems[0]
    assert fine.chains[0]["residues"] == 31


def test_a_users_model_that_cannot_answer_costs_only_its_own_columns(tmp_path, monkeypatch):
    class Choosy:
        name, schemes = "mine", ("mine",)

        def classify(self, domain):
            if len(domain) == 30:
                raise FoldlensError("It needs side chains.")
            return FixedClassifier("mine", "kinase").classify(domain)

    models = {"built-in": FixedClassifier()}
    monkeypatch.setattr(work, "load_classifier", lambda model: models.get(model, Choosy()))
    settings = Settings(method="whole", models=("built-in", str(tmp_path / "mine.flmodel")))
    items = find_items(map(str, write_helices(tmp_path, 2)))
    found = [work.process(item, settings) for item in items]
    rows = [classify_rows(each.chains[0], 1)[0] for each in found]
    rows = [dict(zip(classify_columns(1), row, strict=True)) for row in rows]
    assert [(row["cath"], row["model"]) for row in rows] == [("3.40.50", ""), ("3.40.50", "kinase")]
    assert "The model mine has no answer in chain A. It needs side chains." in found[0].problems[0]


def test_an_items_own_chain_and_k_come_first(examples):
    path = str(examples / "2XHE.pdb.gz")
    items = find_items([Given(path, "A", 4), path])
    found = [each.chains for _, each in run_batch(items, Settings(chain="B", k=2), HERE)]
    assert [(x["chain"], len(x["domains"])) for (x,) in found] == [("A", 4), ("B", 2)]


def test_a_resumed_run_does_only_what_is_left_or_has_changed(tmp_path, reads):
    paths, journal = write_helices(tmp_path / "in", 7), tmp_path / "journal"
    with closing(run_batch(find_items(map(str, paths)), SPLIT, HERE, journal=journal)) as run:
        assert len(list(islice(run, 5))) == 5
    journal.write_bytes(journal.read_bytes()[:-20])  # as if killed while writing the fifth
    paths[1].write_bytes(trace_bytes(helix(50)))
    paths[2].with_suffix(".json").write_text("{}")
    reads.clear()
    resumed = outcomes(paths, journal=journal)
    assert reads == [paths[index].name for index in (1, 2, 4, 5, 6)]
    assert resumed == outcomes(paths)
    reads.clear()
    assert outcomes(paths, journal=journal) == resumed
    assert not reads


@dataclass(frozen=True)
class Alphas:
    def __call__(self, item, structure, analyses):
        return {"ca": analyses[0].chain.ca.astype(np.float16), "count": np.int64(len(analyses))}


def test_a_jobs_arrays_come_back_from_the_journal(tmp_path, reads):
    paths = write_helices(tmp_path / "in", 2)
    for _ in range(2):
        _, second = outcomes(paths, Settings(job=Alphas()), journal=tmp_path / "journal")
        assert (second.data["count"], second.data["ca"].dtype) == (1, np.float16)
        assert second.data["ca"] == pytest.approx(helix(31), abs=0.05)
    assert len(reads) == 2


@pytest.mark.parametrize("other", [Settings(k=1), Settings(method="whole"), Settings(chain="A")])
def test_results_of_other_settings_are_not_reused(other, tmp_path, reads):
    paths = write_helices(tmp_path / "in", 2)
    for settings in (SPLIT, other):
        outcomes(paths, settings, journal=tmp_path / "journal")
    assert len(reads) == 4


def test_a_journal_never_replaces_another_file(tmp_path):
    (tmp_path / "journal").write_text("my notes")
    with pytest.raises(FoldlensError, match="in the way"):
        outcomes(write_helices(tmp_path, 2), journal=tmp_path / "journal")
    assert (tmp_path / "journal").read_text() == "my notes"


def test_inputs_with_one_name_are_exported_apart_and_again_if_lost(tmp_path):
    paths = [write_helices(tmp_path / "a", 1)[0], write_helices(tmp_path / "b", 1)[0]]
    paths[1].write_bytes(trace_bytes(helix(50)))
    settings = Settings(export=FolderExport(tmp_path / "out", ".cif"))
    first, second = (tmp_path / "out" / name / "helix000.cif" for name in "ab")
    for _ in range(2):
        outcomes(paths, settings, journal=tmp_path / "journal")
        assert [len(read_structure(path).chain()) for path in (first, second)] == [30, 50]
        second.unlink()


@pytest.mark.parametrize(("other", "per_domain"), [("x.cif", False), ("x_A_D1.cif", True)])
def test_no_export_replaces_any_input(other, per_domain, tmp_path):
    for name in ("x.bcif", other):
        (tmp_path / name).write_bytes(trace_bytes(helix(30)))
    export = FolderExport(tmp_path, ".cif", ExportOptions(per_domain))
    with pytest.raises(FoldlensError, match=f"would replace the input .*{other}"):
        outcomes([tmp_path], Settings(export=export))
