"""From a dataset and a user's choices to the plan that every run of a comparison follows."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldlens.base.progress import Progress, no_progress
from foldlens.classify.dataset import Dataset
from foldlens.classify.evaluation import Plan, default_feature, make_plan
from foldlens.classify.learners import Method
from foldlens.errors import FoldlensError
from foldlens.features.networks import NetworkRule
from foldlens.features.registry import Feature


@dataclass(frozen=True)
class Choices:
    features: Sequence[Feature] | None
    """None for the default that suits the data."""
    methods: Sequence[Method]
    level: int | None
    within: str
    least: int
    drop_small: bool
    folds: int | None
    plain: bool
    paper_filter: NetworkRule | None
    hold_out_test: bool
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Prepared:
    """The data as the choices leave it, with a plan or else the reason why there is none."""

    dataset: Dataset
    features: Sequence[Feature] = ()
    methods: Sequence[Method] = ()
    plan: Plan | None = None
    obstacle: FoldlensError | None = None
    basis: object = None
    """All that the plan depends on."""


def prepare(
    dataset: Dataset,
    choices: Choices,
    jobs: int = 1,
    progress: Progress = no_progress,
    last: Prepared | None = None,
) -> Prepared:
    """The `last` plan is reused if it fits, since finding relatives takes a while."""
    try:
        dataset = dataset.within(choices.within) if choices.within else dataset
        dataset = dataset.at_level(choices.level) if choices.level else dataset
        dataset = dataset if choices.hold_out_test else dataset.pooled()
        if choices.paper_filter:
            dataset = dataset.filtered(choices.paper_filter, jobs, progress)
        features = [default_feature(dataset)] if choices.features is None else choices.features
        had_any = bool(dataset.entries)
        dataset = dataset.usable_for(features)
        if had_any and not dataset.entries:
            raise FoldlensError(dataset.left_out[-1].reason)
        dataset = dataset.with_classes_of(choices.least)
        smote = any(method.smote for method in choices.methods)
        options = {"plain": choices.plain, "smote": smote, "drop_small": choices.drop_small}
        basis = dataset, choices.folds, choices.seed, options
        plan = last.plan if last and last.basis == basis else None
        if plan is None:
            plan = make_plan(
                dataset, choices.folds, seed=choices.seed, progress=progress, **options
            )
    except FoldlensError as error:
        return Prepared(dataset, obstacle=error)
    return Prepared(plan.dataset, features, choices.methods, plan, basis=basis)
