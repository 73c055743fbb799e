"""`foldlens score`: compare choppings with a reference table."""

import argparse
from collections.abc import Iterator

from foldlens.base.tables import format_table
from foldlens.domains.references import ChoppingTable, Scorecard, Scored
from foldlens.domains.scoring import MEASURES, Score, summarise
from foldlens.errors import FoldlensError
from foldlens.inputs.overwriting import check_output
from foldlens_app.cli.common.options import add_overwrite_argument
from foldlens_app.cli.common.output import write_output
from foldlens_app.cli.common.streams import say

_SUMMARY = ("measure", "subset", "chains", "mean", "low", "high")
_PER_CHAIN = (
    *("file", "chain", "true_domains", "domains"),
    *("iou", "correct", "residues_right", "paper_rule"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predicted", metavar="PREDICTED", help="a table of choppings, as `foldlens domains` writes"
    )
    parser.add_argument(
        "reference",
        metavar="REFERENCE",
        help="a table with the columns file, chopping and, optionally, chain and split",
    )
    parser.add_argument(
        "--column",
        default="chopping",
        type=str.lower,
        help="the column of PREDICTED to score (default: chopping)",
    )
    parser.add_argument("--split", help="score only the reference's rows of this split")
    parser.add_argument("--per-chain", action="store_true", help="a row for each chain")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the table here")
    add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.output:
        check_output(args.output, (args.predicted, args.reference), args.overwrite)
    scorecard = Scorecard(
        ChoppingTable(args.predicted, args.column, "file"),
        ChoppingTable(args.reference, "chopping", "file", *["split"] * bool(args.split)),
        args.split,
    )
    for problem in scorecard.problems:
        say(problem)
    if not scorecard.scored:
        raise FoldlensError(f"No chain of {args.predicted} could be scored by {args.reference}.")
    say(
        f"Scored {len(scorecard.scored)} chains. Left out: {scorecard.unanswered} only in the "
        f"reference, {scorecard.unasked} only in the predictions."
    )
    if args.per_chain:
        text = format_table(_PER_CHAIN, map(_chain_row, scorecard.scored))
    else:
        text = format_table(_SUMMARY, _summary_rows([each.score for each in scorecard.scored]))
    write_output(args.output, text)
    return 1 if scorecard.problems else 0


def _chain_row(scored: Scored) -> tuple[object, ...]:
    file, chain, score = scored
    shares = (f"{share:.3f}" for share in (score.iou, score.correct, score.residues_right))
    return file, chain, score.true_count, score.predicted_count, *shares, int(score.paper_rule)


def _summary_rows(scores: list[Score]) -> Iterator[tuple[object, ...]]:
    for measure in MEASURES:
        for subset, (chains, *figures) in summarise(scores, measure).items():
            yield measure, subset, chains, *(f"{figure:.3f}" for figure in figures)
