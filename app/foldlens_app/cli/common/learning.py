"""What `features`, `train`, `evaluate` and `study` share."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path

from joblib import cpu_count
from tqdm import tqdm

from foldlens.base.output import protect
from foldlens.base.progress import Progress
from foldlens.classify.dataset import Dataset, LeftOut, load_dataset
from foldlens.classify.evaluation import (
    FOLDS,
    Run,
    SmallClasses,
    evaluate,
)
from foldlens.classify.learners import Method
from foldlens.classify.predictor import Learner
from foldlens.classify.preparation import Choices, prepare
from foldlens.errors import FoldlensError
from foldlens.features.definitions import Needs
from foldlens.features.networks import PAPER_RULE, TRACE_RULE, NetworkRule
from foldlens.features.precomputed import TABLE, FeatureTable
from foldlens.features.registry import NAMES, Feature, parse_feature
from foldlens.inputs.items import local_files
from foldlens.inputs.listing import item_at
from foldlens.network.compiled import COMPILING, announcing_compilation
from foldlens_app.cli.common.options import add_overwrite_argument, at_least_one, usage_errors
from foldlens_app.cli.common.output import check_table_name
from foldlens_app.cli.common.streams import say

FEATURE_HELP = (
    f"one of {', '.join(NAMES)}. Join several with +, and give a network feature its own cutoff "
    "as in 'OrderedGraphlet-3-4(6A)'"
)
_REASONS_SHOWN = 20


def add_network_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cutoff",
        type=float,
        metavar="Å",
        help="of the contact network (default: 4 between any heavy atoms, 7.5 between C-alphas)",
    )
    parser.add_argument("--c-alpha", action="store_true", help="join residues by their C-alphas")
    parser.add_argument(
        "--jobs",
        type=at_least_one,
        default=cpu_count(),
        metavar="N",
        help="processes to use (default: every core)",
    )
    add_overwrite_argument(parser)
    parser.set_defaults(check_output_name=check_table_name)


def add_comparison_arguments(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--feature", action="append", metavar="NAME", help=f"{FEATURE_HELP} ({default})"
    )
    parser.add_argument(
        "--feature-table",
        type=Path,
        metavar="FILE",
        help=f"your own values, as the feature {TABLE}: the column file, then numbers",
    )
    add_network_arguments(parser)
    parser.add_argument("--smote", action="store_true", help="even out the classes for training")
    parser.add_argument("--folds", type=_folds, metavar="N", help=f"(default: {FOLDS} if they fit)")
    parser.add_argument(
        "--longest-chain",
        action="store_true",
        help="where no chain is named and a file holds different proteins, take the longest",
    )


def add_run_arguments(parser: argparse.ArgumentParser, several: bool) -> None:
    again = "; repeat it to compare" * several
    parser.add_argument(
        "table",
        type=Path,
        metavar="TABLE",
        help="with the columns file and label and, optionally, chain, chopping, group and split; "
        "or a folder or archive with one sub-folder for each class",
    )
    add_comparison_arguments(parser, f"default: GIT and ordered graphlets{again}")
    parser.add_argument(
        "--learner",
        action="append",
        choices=[each.value for each in Learner],
        help=f"(default: logistic{again})",
    )
    parser.add_argument("--pca", action="store_true", help="keep 90%% of the variance")
    parser.add_argument(
        "--plain-folds", action="store_true", help="let relatives fall in different folds"
    )
    parser.add_argument(
        "--ignore-split", action="store_true", help="also learn from the rows marked as test"
    )
    parser.add_argument(
        "--level", type=at_least_one, metavar="N", help="cut labels such as 3.40.50 to N parts"
    )
    parser.add_argument("--within", metavar="CODE", help="only the labels below this one")
    parser.add_argument(
        "--min-class-size", type=at_least_one, metavar="N", help="leave out smaller classes"
    )
    parser.add_argument(
        "--drop-small-classes",
        action="store_true",
        help="leave out the classes that are too small for the folds or for SMOTE",
    )
    parser.add_argument(
        "--paper-filter",
        action="store_true",
        help="only connected networks with a diameter of 6 or more and 100 or more residues",
    )
    parser.add_argument("--seed", type=_seed, default=0, help="for folds and learners (default: 0)")


def network_rule(args: argparse.Namespace) -> NetworkRule:
    rule = TRACE_RULE if args.c_alpha else PAPER_RULE
    with usage_errors(args):
        return rule if args.cutoff is None else NetworkRule(rule.contact, args.cutoff)


def chosen_features(args: argparse.Namespace, names: Iterable[str]) -> list[Feature]:
    table = args.feature_table and FeatureTable(args.feature_table)
    rule = network_rule(args)
    with usage_errors(args):
        features = list(dict.fromkeys(parse_feature(name, rule, table) for name in names))
    parts = [part for feature in features for part in feature.computed_parts]
    networks = [part for part in parts if part.definition.needs is Needs.NETWORK]
    if _sets_network(args) and networks and all(part.rule != rule for part in networks):
        say(f"{networks[0].name} names its own network, so the options' {rule} is not used for it.")
    return features


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Shown on a terminal only."""
    layout = "{desc} {bar} {n_fmt}/{total_fmt}, {remaining} left"
    with tqdm(desc=title, total=1, leave=False, disable=None, bar_format=layout) as bar:

        def show(done: int, total: int) -> None:
            if (done < bar.n or total != bar.total) and not bar.disable:
                bar.reset(total)
            bar.update(done - bar.n)

        with announcing_compilation(_announce_compilation):
            yield show


@cache
def _announce_compilation() -> None:
    with tqdm.external_write_mode(sys.stderr):
        say(f"{COMPILING}.")


def read_dataset(path: Path, args: argparse.Namespace) -> Dataset:
    with progress_bar(f"Reading {path.name}") as progress:
        return load_dataset(path, args.jobs, progress, longest=args.longest_chain)


def report_left_out(left_out: Sequence[LeftOut], listed_in: str) -> None:
    """The first few of those that failed, and of those that were dropped on request."""
    for failed, verb in ((True, "could not be used"), (False, "were dropped as asked")):
        some = [each for each in left_out if each.failed == failed]
        for each in some[:_REASONS_SHOWN]:
            say(f"Left out: {each}")
        if some[_REASONS_SHOWN:]:
            say(f"In all, {len(some):,} {verb}: {listed_in} lists them.")


def check_output(args: argparse.Namespace, inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any long work, a file that must not or cannot be written."""
    if (output := args.output) is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise FoldlensError(f"{output} must be the name of a file in a folder that exists.")
    protect(output, (file for each in inputs if each for file in local_files(item_at(str(each)))))
    args.check_output_name(args)


def cross_validate(args: argparse.Namespace) -> list[Run]:
    """Every feature with every learner, on the same entries and folds."""
    names = args.feature or ([TABLE] if args.feature_table else [])
    if not names and _sets_network(args):
        names = ["GIT+OrderedGraphlet-3-4"]
    features = chosen_features(args, names)
    dataset = read_dataset(args.table, args)
    check_output(args, [args.table, args.feature_table, *(s.path for s in dataset.samples)])
    learners = dict.fromkeys(args.learner or [Learner.LOGISTIC])
    choices = Choices(
        features=features or None,
        methods=[Method(Learner(each), args.pca, args.smote, args.seed) for each in learners],
        level=args.level,
        within=args.within or "",
        least=args.min_class_size or 1,
        drop_small=args.drop_small_classes,
        folds=args.folds,
        plain=args.plain_folds,
        paper_filter=network_rule(args) if args.paper_filter else None,
        hold_out_test=not args.ignore_split,
        seed=args.seed,
    )
    with progress_bar("Checking the data") as progress:
        prepared = prepare(dataset, choices, args.jobs, progress)
    report_left_out(prepared.dataset.left_out, "`evaluate --details FOLDER`")
    if (plan := prepared.plan) is None:
        small = isinstance(prepared.obstacle, SmallClasses)
        advice = " See --folds, --level and --drop-small-classes." * small
        raise FoldlensError(f"{prepared.obstacle}{advice}")
    say(plan.summary_for(prepared.features))
    with progress_bar("Features") as progress:
        matrices = plan.matrices(prepared.features, args.jobs, progress)
    runs = []
    for matrix, method in product(matrices, prepared.methods):
        with progress_bar(f"{matrix.feature.name}, {method}") as progress:
            runs.append(evaluate(plan, matrix, method, progress))
    return runs


def exit_status(left_out: Iterable[LeftOut]) -> int:
    return int(any(each.failed for each in left_out))


def _sets_network(args: argparse.Namespace) -> bool:
    return args.c_alpha or args.cutoff is not None


def _folds(text: str) -> int:
    if at_least_one(text) < 2:
        raise argparse.ArgumentTypeError("expected 2 or more")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to 2³², not {text!r}")
    return int(text)
