"""Runs and studies as tab-separated tables, each under the name of its file."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Mask
from foldlens.base.output import make_folder, remove_file, same_file, write_file
from foldlens.base.tables import format_table
from foldlens.classify.dataset import Labelled, LeftOut
from foldlens.classify.evaluation import Run
from foldlens.classify.scores import Confusion, Predictions, confusion_table
from foldlens.classify.study import SetScore, score_table, significance
from foldlens.inputs.overwriting import check_output

_RUN_COLUMNS = """
    run feature learner pca smote structures classes folds grouped accuracy accuracy_sd mcc mcc_sd
    test_accuracy test_mcc feature_seconds learning_seconds scored new_accuracy
"""
_RUN_FILE = re.compile(r"run\d+-(?:test-)?(confusion|classes|predictions)\.tsv")
_CLASS_COLUMNS = "label", "structures", "precision", "recall"
_PREDICTION_COLUMNS = "file", "chain", "chopping", "fold", "label", "predicted"
_FIRST_COLUMNS = {
    "confusion": ["true"],
    "classes": _CLASS_COLUMNS,
    "predictions": _PREDICTION_COLUMNS,
}
_FOLDINGS = {True: "plain", False: "grouped"}


def comparison(runs: Mapping[int, Run]) -> str:
    """A row for each run, under its number."""
    learned = any(run.matrix.feature.is_learned for run in runs.values())
    rows = (
        (*_run_row(number, run), _figure(run.accuracy_on_new) if learned else "")
        for number, run in runs.items()
    )
    return format_table(_RUN_COLUMNS.split(), rows)


def run_tables(runs: Mapping[int, Run]) -> dict[str, str]:
    """The comparison, and the details of each run under its number there."""
    tables = {"comparison.tsv": comparison(runs)}
    for number, run in runs.items():
        plan = run.plan
        parts = [("", plan.entries, (plan.fold_of + 1).tolist(), run.predictions, run.scored)]
        if run.test and run.scored_test:
            folds = ["test"] * len(plan.test_entries)
            parts.append(("test-", plan.test_entries, folds, run.test, run.scored_test))
        counted = np.split(run.counted, [len(plan.entries)])
        for (part, entries, folds, found, scored), rows in zip(parts, counted, strict=False):
            tables |= {
                f"run{number}-{part}confusion.tsv": confusion_table(scored.confusion),
                f"run{number}-{part}classes.tsv": _class_table(scored.confusion),
                f"run{number}-{part}predictions.tsv": _predictions(entries, folds, found, rows),
            }
    left_out = dict.fromkeys(each for run in runs.values() for each in run.plan.dataset.left_out)
    return tables | {"left-out.tsv": left_out_table(left_out)}


def left_out_table(left_out: Iterable[LeftOut]) -> str:
    rows = ((each.row, each.file, each.reason) for each in left_out)
    return format_table(["row", "file", "reason"], rows)


def study_tables(outcomes: Sequence[SetScore]) -> dict[str, str]:
    """Means over the sets, each set's own figures, and the tests between features."""
    tests = (
        (folding, better, worse, _figure(gain), f"{q_value:.3g}")
        for plain, folding in _FOLDINGS.items()
        for better, worse, gain, q_value in significance(outcomes, plain)
    )
    columns = "set level structures classes folds approach accuracy mcc feature_seconds"
    return {
        "summary.tsv": _study_summary(outcomes),
        "sets.tsv": format_table([*columns.split(), "learning_seconds"], map(_set_row, outcomes)),
        "significance.tsv": format_table(["folds", "approach", "against", "gain", "q"], tests),
    }


def write_tables(
    tables: dict[str, str], folder: Path, inputs: Iterable[Path], overwrite: bool = False
) -> None:
    """Write tables into a folder. A new comparison takes the place of all runs of an old one."""
    sources = list(inputs)
    for name in tables:
        check_output(folder / name, sources, overwrite)
    make_folder(folder)
    for name, text in tables.items():
        write_file(folder / name, text)
    for path in list(folder.iterdir()) if "comparison.tsv" in tables else ():
        needed = path.name in tables or any(same_file(path, each) for each in sources)
        if not needed and _is_run_table(path):
            remove_file(path)


def _is_run_table(path: Path) -> bool:
    if not (name := _RUN_FILE.fullmatch(path.name)) or not path.is_file():
        return False
    header = "\t".join(_FIRST_COLUMNS[name[1]]).encode()
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(len(header) + 1).rstrip(b"\t\n") == header
    return False


def _figure(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.4f}"


def _run_row(number: int, run: Run) -> Iterator[object]:
    plan, method, found = run.plan, run.method, run.scored.confusion
    yield from (number, run.matrix.feature.name, method.learner, int(method.pca), int(method.smote))
    yield from (len(plan.entries), len(plan.labels), plan.folds, int(not plan.plain))
    tested = run.scored_test and run.scored_test.confusion
    test = (tested.accuracy, tested.mcc) if tested else (np.nan,) * 2
    accuracy_spread, mcc_spread = run.spreads
    yield from map(_figure, (found.accuracy, accuracy_spread, found.mcc, mcc_spread, *test))
    yield from (f"{run.feature_seconds:.2f}", f"{run.learning_seconds:.2f}", found.counts.sum())


def _class_table(confusion: Confusion) -> str:
    shares = (map(_figure, each) for each in (confusion.precision, confusion.recall))
    rows = zip(confusion.labels, confusion.counts.sum(axis=1), *shares, strict=True)
    return format_table(_CLASS_COLUMNS, rows)


def _predictions(
    entries: Sequence[Labelled], folds: Sequence[object], found: Predictions, counted: Mask
) -> str:
    rows = (
        (
            *(entry.file, entry.sample.chain, entry.sample.chopping, fold, entry.label),
            found.labels[chances.argmax()],
            *(f"{chance:.4f}" for chance in chances.tolist()),
            int(counts),
        )
        for entry, fold, chances, counts in zip(
            entries, folds, found.probabilities, counted, strict=True
        )
    )
    chances = (f"p({label})" for label in found.labels)
    return format_table([*_PREDICTION_COLUMNS, *chances, "scored"], rows)


def _set_row(outcome: SetScore) -> Iterator[object]:
    plan = outcome.plan
    yield from (outcome.labelled.name, outcome.labelled.level, len(plan.entries), len(plan.labels))
    yield from (_FOLDINGS[plan.plain], outcome.approach.name)
    yield from map(_figure, (outcome.accuracy, outcome.mcc))
    yield from (f"{outcome.feature_seconds:.2f}", f"{outcome.learning_seconds:.2f}")


def _study_summary(outcomes: Sequence[SetScore]) -> str:
    columns: dict[str, Iterable[object]] = {}
    for plain, folding in _FOLDINGS.items():
        for measure in ("accuracy", "mcc"):
            compared, scores = score_table(outcomes, plain, measure)
            columns["approach"] = [each.name for each in compared]
            columns["sets"] = [scores.shape[1]] * len(compared)
            columns[f"{folding}_{measure}"] = map(_figure, scores.mean(axis=1))
    for measure in ("feature_seconds", "learning_seconds"):
        columns[measure] = [f"{row.sum():.1f}" for row in score_table(outcomes, True, measure)[1]]
    rows = sorted(zip(*columns.values(), strict=True), key=lambda row: str(row[2]), reverse=True)
    return format_table(list(columns), rows)
