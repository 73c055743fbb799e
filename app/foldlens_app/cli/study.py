"""`foldlens study`: the NETPCLASS comparison, on every set of one or more hierarchies."""

import argparse
from pathlib import Path

from foldlens.base.output import make_folder
from foldlens.classify import reports, study
from foldlens.classify.dataset import LeftOut
from foldlens.classify.evaluation import FOLDS
from foldlens.classify.hierarchy import MIN_CLASS_SIZE
from foldlens.errors import FoldlensError
from foldlens.features.precomputed import TABLE
from foldlens_app.cli.common import learning
from foldlens_app.cli.common.options import at_least_one
from foldlens_app.cli.common.output import write_output
from foldlens_app.cli.common.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tables", nargs="+", type=Path, metavar="TABLE", help="whose labels read like 3.40.50.300"
    )
    learning.add_comparison_arguments(parser, "default: all of the paper's; repeat it to compare")
    parser.add_argument(
        "--min-class-size",
        type=at_least_one,
        default=MIN_CLASS_SIZE,
        metavar="N",
        help=f"a set has two or more classes of this size (default: {MIN_CLASS_SIZE})",
    )
    parser.add_argument("--no-filter", action="store_true", help="skip the paper's network filter")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help="also write each set's figures, the tests of significance and what was left out",
    )
    parser.set_defaults(folds=FOLDS)
    parser.epilog = "A study that is stopped goes on from there when it is run again."


def run(args: argparse.Namespace) -> int:
    names = args.feature or [*study.FEATURES, *[TABLE] * bool(args.feature_table)]
    features = learning.chosen_features(args, names)
    if args.output:
        make_folder(args.output)
    sets: list[study.LabelledSet] = []
    left_out: list[LeftOut] = []
    only_new = any(feature.is_learned for feature in features)
    if only_new:
        say("Every feature is scored only on the structures new to the Embedding's network.")
    for table in args.tables:
        dataset = learning.read_dataset(table, args).usable_for(features)
        with learning.progress_bar("Building the sets") as progress:
            if not args.no_filter:
                dataset = dataset.filtered(learning.network_rule(args), args.jobs, progress)
            found, skipped = study.labelled_sets(
                dataset,
                args.min_class_size,
                args.folds,
                smote=args.smote,
                only_new=only_new,
                progress=progress,
            )
        learning.report_left_out(dataset.left_out, "left-out.tsv in the folder of -o")
        for sentence in skipped:
            say(sentence)
        sets += found
        left_out += dataset.left_out
    if not sets:
        raise FoldlensError(f"No usable set has two classes of {args.min_class_size} or more.")
    compared, outcomes = study.approaches(features, smote=args.smote), []
    for number, labelled in enumerate(sets, start=1):
        say(f"Set {number} of {len(sets)}, {labelled.name}: {labelled.plans[1].description}.")
        with learning.progress_bar(labelled.name) as progress:
            outcomes += study.study_set(labelled, compared, args.jobs, progress)
    tables = reports.study_tables(outcomes) | {"left-out.tsv": reports.left_out_table(left_out)}
    write_output(None, tables["summary.tsv"])
    if args.output:
        inputs = filter(None, [*args.tables, args.feature_table])
        reports.write_tables(tables, args.output, inputs, args.overwrite)
    return learning.exit_status(left_out)
