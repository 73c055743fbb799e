"""Runs and studies as tab-separated tables, each under the name of its file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from foldlens.base.output import make_folder, protect, write_file
from foldlens.base.tables import format_table
from foldlens.classify.dataset import Labelled, LeftOut
from foldlens.classify.evaluation import Run
from foldlens.classify.scores import Confusion, Predictions, confusion_table
from foldlens.classify.study import SetScore, score_table, significance

_RUN_COLUMNS = """
    run feature learner pca smote structures classes folds grouped accuracy accuracy_sd mcc mcc_sd
    test_accuracy test_mcc feature_seconds learning_seconds
"""
_FOLDINGS = {True: "plain", False: "grouped"}


def comparison(runs: Mapping[int, Run]) -> str:
    """A row for each run, under its number."""
    return format_table(_RUN_COLUMNS.split(), map(_run_row, runs, runs.values()))


def run_tables(runs: Mapping[int, Run]) -> dict[str, str]:
    """The comparison, and the details of each run under its number there."""
    tables = {"comparison.tsv": comparison(runs)}
    for number, run in runs.items():
        plan = run.plan
        parts = [("", plan.entries, (plan.fold_of + 1).tolist(), run.predictions)]
        if run.test:
            parts.append(("test-", plan.test_entries, ["test"] * len(plan.test_entries), run.test))
        for part, entries, folds, predictions in parts:
            tables |= {
                f"run{number}-{part}confusion.tsv": confusion_table(predictions.confusion),
                f"run{number}-{part}classes.tsv": _class_table(predictions.confusion),
                f"run{number}-{part}predictions.tsv": _predictions(entries, folds, predictions),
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


def write_tables(tables: dict[str, str], folder: Path, inputs: Iterable[Path]) -> None:
    """Write tables into a folder, but never over one of the inputs."""
    sources = list(inputs)
    for name in tables:
        protect(folder / name, sources)
    make_folder(folder)
    for name, text in tables.items():
        write_file(folder / name, text)


def _figure(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.4f}"


def _run_row(number: int, run: Run) -> Iterator[object]:
    plan, method, found = run.plan, run.method, run.predictions.confusion
    yield from (number, run.matrix.feature.name, method.learner, int(method.pca), int(method.smote))
    yield from (len(plan.entries), len(plan.labels), plan.folds, int(not plan.plain))
    test = (run.test.confusion.accuracy, run.test.confusion.mcc) if run.test else (np.nan,) * 2
    accuracy_spread, mcc_spread = run.spreads
    yield from map(_figure, (found.accuracy, accuracy_spread, found.mcc, mcc_spread, *test))
    yield from (f"{run.feature_seconds:.2f}", f"{run.learning_seconds:.2f}")


def _class_table(confusion: Confusion) -> str:
    shares = (map(_figure, each) for each in (confusion.precision, confusion.recall))
    rows = zip(confusion.labels, confusion.counts.sum(axis=1), *shares, strict=True)
    return format_table(["label", "structures", "precision", "recall"], rows)


def _predictions(entries: Sequence[Labelled], folds: Sequence[object], found: Predictions) -> str:
    columns = ["file", "chain", "chopping", "fold", "label", "predicted"]
    rows = (
        (
            *(entry.file, entry.sample.chain, entry.sample.chopping, fold, entry.label),
            found.labels[chances.argmax()],
            *(f"{chance:.4f}" for chance in chances.tolist()),
        )
        for entry, fold, chances in zip(entries, folds, found.probabilities, strict=True)
    )
    return format_table([*columns, *(f"p({label})" for label in found.labels)], rows)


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
