"""`foldlens search`: a row for each hit of each domain, best first."""

import argparse
import math
import os
from dataclasses import replace

from foldlens.analysis.hit_coordinates import FOLDER_VARIABLE
from foldlens.analysis.targets import open_targets
from foldlens.base.files import stamp_if_there
from foldlens.base.output import protect
from foldlens.batch.searching import SEARCH_COLUMNS, SearchJob
from foldlens.inputs.items import full_path
from foldlens.search.hits import DEFAULT_TOP
from foldlens_app.cli.common import options
from foldlens_app.cli.common.library_inputs import add_domain_arguments, domain_inputs
from foldlens_app.cli.common.running import write_rows
from foldlens_app.cli.common.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_domain_arguments(parser)
    targets = parser.add_mutually_exclusive_group()
    targets.add_argument(
        "--library", help="one that `foldlens index` wrote (default: the built-in library)"
    )
    targets.add_argument(
        "--structures",
        metavar="FOLDER",
        help="a PDB mirror or other folder with the built-in hits' coordinates, to superpose them",
    )
    parser.add_argument(
        "--top",
        type=options.at_least_one,
        default=DEFAULT_TOP,
        metavar="N",
        help="hits for each domain (default: %(default)s)",
    )
    parser.add_argument(
        "--max-evalue",
        type=_above_zero,
        default=math.inf,
        metavar="E",
        help="only hits that no more than this many unrelated domains would match by chance",
    )
    parser.add_argument(
        "--no-superpose", action="store_true", help="quicker, but without tm_score and rmsd"
    )
    options.add_table_argument(parser)


def run(args: argparse.Namespace) -> int:
    settings, items, libraries = domain_inputs(args)
    if libraries:
        args.bad_usage(f"{libraries[0]} is a library: to search it, put --library before it")
    open_targets(args.library, args.structures)  # one message, not one for each input
    if args.output and args.library:
        protect(args.output, [args.library])
    if not (args.library or args.no_superpose or args.structures or FOLDER_VARIABLE in os.environ):
        say("Only hits that were downloaded before are superposed. --structures names a folder.")
    library, folder = (each and full_path(each) for each in (args.library, args.structures))
    stamp = library and stamp_if_there(library)
    job = SearchJob(library, args.top, args.max_evalue, not args.no_superpose, folder, stamp)
    return write_rows(args, replace(settings, job=job), SEARCH_COLUMNS, items)


def _above_zero(text: str) -> float:
    try:
        if (number := float(text)) > 0:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
