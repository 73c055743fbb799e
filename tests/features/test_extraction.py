import os
import shutil
from unittest.mock import Mock

import numpy as np
import pytest

from builders import helix, trace_bytes
from foldlens.errors import Cancelled, FoldlensError
from foldlens.features import extraction, samples
from foldlens.features.extraction import extract
from foldlens.features.parallel import run_and_remember
from foldlens.features.precomputed import FeatureTable
from foldlens.features.registry import parse_feature
from foldlens.features.samples import Excerpt, survey
from foldlens.structure.reading import read_structure

FEATURE = parse_feature("OrderedGraphlet-3(C-alpha)")


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{size}.pdb" for size in range(20, 26)]
    for path in paths:
        path.write_bytes(trace_bytes(helix(int(path.stem))))
    return paths


def sampled(paths, **where):
    return [found[0] for found in survey([Excerpt(str(path), **where) for path in paths])]


def direct(paths):
    return np.array([FEATURE.compute(read_structure(path).chain()) for path in paths])


def test_the_cache_goes_by_content(files, tmp_path, monkeypatch):
    (first,) = extract(sampled(files), [FEATURE])
    assert (first.values == direct(files)).all()
    copy = sampled([shutil.copy(files[0], tmp_path / "renamed.pdb")])
    with monkeypatch.context() as patch:
        patch.setattr(samples, "parse_structure", None)
        (again,) = extract(sampled(files) + copy, [FEATURE])
    assert (again.values == first.values[[*range(6), 0]]).all()
    assert (again.seconds[:6] == first.seconds).all()
    files[0].write_bytes(trace_bytes(helix(40)))
    assert (extract(sampled(files), [FEATURE])[0].values == direct(files)).all()


def test_cutoffs_and_choppings_are_cached_apart(files):
    wider = parse_feature("OrderedGraphlet-3(C-alpha 9)")
    both = sampled(files[:1]) + sampled(files[:1], chopping="1-10")
    rows = np.vstack([matrix.values for matrix in extract(both, [FEATURE, wider])])
    assert len(np.unique(rows, axis=0)) == 4


def test_a_damaged_cache_costs_only_time(files, tmp_path):
    extract(sampled(files), [FEATURE])
    (tmp_path / "cache" / "foldlens" / "features.sqlite").write_bytes(b"no database" * 99)
    assert (extract(sampled(files), [FEATURE])[0].values == direct(files)).all()


def test_a_file_that_changes_under_a_loaded_dataset_is_noticed(files):
    found = sampled(files)
    files[0].write_bytes(trace_bytes(helix(40)))
    with pytest.raises(FoldlensError, match="has changed"):
        extract(found, [FEATURE])


def test_cancelled_work_is_kept(files):
    def cancel_half_way(done, total):
        if done == 3:
            raise Cancelled

    totals = []
    with pytest.raises(Cancelled):
        extract(sampled(files), [FEATURE], progress=cancel_half_way)
    extract(sampled(files), [FEATURE], progress=lambda done, total: totals.append(total))
    assert min(totals) == 3


def test_processes_give_the_same_values(files, monkeypatch):
    monkeypatch.setattr(extraction, "FILES_PER_PROCESS", 1)
    found = sampled(files)
    monkeypatch.setattr(samples, "parse_structure", here := Mock(wraps=samples.parse_structure))
    assert (extract(found, [FEATURE], jobs=2)[0].values == direct(files)).all()
    assert here.call_count == 1  # to compile the code for the workers


def test_a_dead_worker_gets_a_plain_error():
    with pytest.raises(FoldlensError, match="worker process died"):
        run_and_remember(lambda task, _: os._exit(1), [1, 2], 2, lambda *_: None)


def test_a_users_table_stands_in_as_a_feature(files, tmp_path):
    (tmp_path / "own.csv").write_text("File;Chain;a;b\n20.pdb;A;1,5;2\n21.pdb;;3;-4e1\n")
    feature = parse_feature(f"Table+{FEATURE.name}", table=FeatureTable(tmp_path / "own.csv"))
    (matrix,) = extract(sampled(files[:3]) + sampled(files[:1], chopping="1-9"), [feature])
    assert (matrix.values[:2] == np.hstack([[[1.5, 2], [3, -40]], direct(files[:2])])).all()
    assert sorted(matrix.refusals) == [2, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,a\nx,nan\n", "row 2: a is"),
        ("file,a,b\nx,1,\n", "row 2: b is"),
        ("file,a\nx,1\nx,2\n", "row 3, repeats"),
        ("file,label\nx,1\n", "no columns of values"),
    ],
)
def test_bad_tables_of_values(tmp_path, text, message):
    (tmp_path / "own.csv").write_text(text)
    with pytest.raises(FoldlensError, match=message):
        FeatureTable(tmp_path / "own.csv")
