"""`foldlens train`: cross-validate one classifier, fit it to everything, and save it."""

import argparse
import shlex
from pathlib import Path

from foldlens.classify.reports import comparison
from foldlens.classify.trained import SUFFIX, Model, read_model
from foldlens.errors import FoldlensError
from foldlens.inputs.overwriting import check_output
from foldlens_app.cli.common import learning
from foldlens_app.cli.common.output import write_output
from foldlens_app.cli.common.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    learning.add_run_arguments(parser, several=False)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="MODEL",
        help=f"the model's file, such as NAME{SUFFIX}",
    )
    parser.set_defaults(check_output_name=_check_model_name)


def run(args: argparse.Namespace) -> int:
    if len(args.feature or ()) > 1 or len(args.learner or ()) > 1:
        args.bad_usage("a model has one learner and one feature: join features with +")
    (result,) = learning.cross_validate(args)
    with learning.progress_bar("Saving") as progress:
        model = Model.of(result, progress=progress)
    model.save(args.output)
    write_output(None, comparison({1: result}))
    if model.needs_table:
        say(f"Saved {args.output}. It takes precomputed values, so only Python can apply it.")
    else:
        whole, path = " --whole" * model.whole_chains, shlex.quote(str(args.output))
        say(f"Saved. Use it with: foldlens classify FILE{whole} --model {path}")
    return learning.exit_status(result.plan.dataset.left_out)


def _check_model_name(args: argparse.Namespace) -> None:
    """Unless asked to, a model replaces nothing but a model."""
    check_output(output := args.output, overwrite=args.overwrite)
    if (
        not args.overwrite
        and output.is_file()
        and output.stat().st_size
        and output.suffix != SUFFIX
    ):
        try:
            read_model(output)
        except FoldlensError:
            args.bad_usage(f"{output} is not a model, so it is not replaced: try NAME{SUFFIX}")
