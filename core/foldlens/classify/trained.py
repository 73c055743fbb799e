"""A trained model as one file: a zip archive of `card.json` and plain NumPy arrays."""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from foldlens import __version__
from foldlens.base.arrays import Floats
from foldlens.base.files import check_size, read_file
from foldlens.base.output import write_file
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.answer import Answer, ClassProbability, Level, Status
from foldlens.classify.predictor import Learner, Predictor, project
from foldlens.classify.schemes import scheme_named
from foldlens.classify.scores import Confusion
from foldlens.classify.strangers import EMBEDDING_REACH, Novelty
from foldlens.errors import FoldlensError
from foldlens.features.extraction import extract
from foldlens.features.precomputed import TABLE
from foldlens.features.registry import EMBEDDING, Feature, parse_feature
from foldlens.features.samples import are_whole_chains
from foldlens.structure.chain import Chain

if TYPE_CHECKING:
    from foldlens.classify.evaluation import Run

SUFFIX = ".flmodel"
FORMAT, VERSION = "Foldlens model", 2
CALL_PROBABILITY = 0.5
_CARD = "card.json"
_CLASSES_LISTED = 10


@dataclass(frozen=True, eq=False)
class Model:
    """A Classifier. Its card says what it was trained on, and how well it did."""

    name: str
    card: Mapping[str, Any]
    predictor: Predictor
    novelty: Novelty | None = None
    """A model of version 1 has none, and gives one of its classes to anything."""

    @classmethod
    def of(cls, run: Run, name: str = "model", progress: Progress = no_progress) -> Model:
        novelty, revisions = _fit_novelty(run, progress)
        card = {
            "format": FORMAT,
            "version": VERSION,
            "written_by": f"Foldlens {__version__}",
            "feature": run.matrix.feature.name,
            "feature_revisions": run.matrix.feature.revisions,
            "learner": run.method.learner.value,
            "labels": list(run.plan.labels),
            "whole_chains": are_whole_chains([entry.sample for entry in run.plan.entries]),
            "description": f"{run.name}. Trained on {run.plan.dataset.path.name}: "
            f"{run.plan.summary_for([run.matrix.feature])}",
            "confusion": {
                title: confusion_entry(found.confusion) for title, (_, found) in run.parts.items()
            },
            "embedding_revisions": revisions,
        }
        return cls(name, card, run.predictor, novelty)

    @property
    def schemes(self) -> tuple[str, ...]:
        """Its own name, unless that would pass for a scheme's."""
        return (f"{self.name} model" if scheme_named(self.name) else self.name,)

    @property
    def labels(self) -> Sequence[str]:
        """In the order of the probabilities."""
        return list(self.card["labels"])

    @property
    def whole_chains(self) -> bool:
        """It learned from chains that were more than one domain."""
        return self.card.get("whole_chains") is True

    @property
    def needs_table(self) -> bool:
        """It learned from precomputed values, which only `predictor` can be given."""
        return TABLE in self.card["feature"].split("+")

    @cached_property
    def feature(self) -> Feature:
        """Refuses a feature that this version would not compute as the training did."""
        if self.needs_table:
            raise FoldlensError(
                f"The model {self.name} learned from a table of precomputed features, which "
                "cannot be computed for a new structure."
            )
        feature = parse_feature(self.card["feature"])
        embedded = self.card.get("embedding_revisions")
        if feature.revisions != self.card["feature_revisions"] or (
            embedded and embedded != parse_feature(EMBEDDING).revisions
        ):
            raise FoldlensError(
                f"The model {self.name} learned from another version of {feature.name}: train it "
                "again."
            )
        return feature

    def probabilities(self, thing: Any) -> Floats:
        """For a Chain, a Network or a networkx graph, supposing it is of one of the classes."""
        return np.asarray(self.predictor.probabilities(self.feature.compute(thing)[None])[0])

    def classify(self, domain: Chain) -> tuple[Answer, ...]:
        values = self.feature.compute(domain)
        unknown = self._chance_of_none(domain, values)
        found = self.predictor.probabilities(values[None])[0] * (1 - unknown)
        title = "Whole-chain class" if self.whole_chains else "Class"
        level = ranked_level(title, dict(zip(self.labels, found, strict=True)), unknown=unknown)
        best = level.classes[0]
        call = best if best.probability >= CALL_PROBABILITY else None
        status = Status.NO_MATCH if unknown > 1 - CALL_PROBABILITY else Status.CALLED
        return (Answer(self.schemes[0], (level,), call, best, model=self.name, status=status),)

    def _chance_of_none(self, domain: Chain, values: Floats) -> float:
        if self.novelty is None:
            return 0.0
        if not self.card["embedding_revisions"]:
            return self.novelty.chance(project(self.predictor.arrays, values))
        embedding = parse_feature(EMBEDDING)
        if len(domain) not in embedding.computed_parts[0].definition.sizes:
            return 1.0  # all that it learned from had a size that the network takes
        return self.novelty.chance(embedding.compute(domain))

    def save(self, path: str | Path) -> None:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            members = {_CARD: json.dumps(self.card).encode()}
            known = vars(self.novelty) if self.novelty else {}
            for name, array in {**self.predictor.arrays, **known}.items():
                np.save(stream := io.BytesIO(), array)
                members[f"{name}.npy"] = stream.getvalue()
            for name, content in members.items():  # with no date, the same model is the same file
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        check_size(sum(map(len, members.values())), str(path))
        write_file(path, packed.getvalue())


def _fit_novelty(run: Run, progress: Progress) -> tuple[Novelty, list[str]]:
    """With the Embedding's revisions, if distances are measured in it.

    It tells strangers far better than the other features do, so a model's own is used only where
    it cannot be had: for graphs, for very long chains, and for files that have since gone.
    """
    samples, embedding = [each.sample for each in run.plan.entries], parse_feature(EMBEDDING)
    if not any(map(embedding.objection, samples)):
        with suppress(FoldlensError):
            (matrix,) = extract(samples, [embedding], progress=progress)
            if not matrix.refusals:
                novelty = Novelty.fit(matrix.values, run.plan.groups, EMBEDDING_REACH)
                return novelty, embedding.revisions
    values = project(run.predictor.arrays, run.matrix.values[: len(samples)])
    return Novelty.fit(values, run.plan.groups), []


def confusion_entry(confusion: Confusion) -> dict[str, Any]:
    """As every model's card holds it."""
    return {"labels": list(confusion.labels), "counts": confusion.counts.tolist()}


def ranked_level(name: str, probabilities: Mapping[str, float], unknown: float = 0.0) -> Level:
    codes = sorted(probabilities, key=lambda code: -probabilities[code])[:_CLASSES_LISTED]
    classes = (ClassProbability(code, "", float(probabilities[code])) for code in codes)
    return Level(name, tuple(classes), unknown)


def load_model(path: str | Path) -> Model:
    """A model that is ready to classify structures. It is named after its file."""
    model = read_model(path)
    if len(model.feature.columns) != len(model.predictor.arrays["centre"]):
        raise _damaged(path)
    return model


def read_model(path: str | Path) -> Model:
    """Any model, whether or not its feature can be computed."""
    data = read_file(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, np.errstate(all="ignore"):
            check_size(sum(member.file_size for member in archive.infolist()), str(path))
            card = json.loads(archive.read(_CARD))
            if card["format"] == FORMAT and card["version"] > VERSION:
                raise FoldlensError(f"{path} was written by a newer Foldlens: update to open it.")
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
                if name != _CARD
            }
            novelty = None
            if card["version"] > 1:
                novelty = Novelty(arrays.pop("examples"), float(arrays.pop("reach")))
            predictor = Predictor(Learner(card["learner"]), arrays)
            model = Model(Path(path).stem, card, predictor, novelty)
            sound = _is_sound(model)
    except FoldlensError:
        raise
    except Exception as error:  # zipfile, json and NumPy each fail in many ways
        raise _damaged(path) from error
    if not sound:
        raise _damaged(path)
    return model


def _is_sound(model: Model) -> bool:
    card, arrays = model.card, model.predictor.arrays
    trial = model.predictor.probabilities(arrays["centre"][None] + 1)
    return (
        card["format"] == FORMAT
        and card["version"] in range(1, VERSION + 1)
        and (model.novelty is None or _measures_distance(model, model.novelty))
        and all(isinstance(text, str) for text in (card["feature"], *card["labels"]))
        and isinstance(card["feature_revisions"], list)
        and len(card["confusion"]) > 0
        and all(_fits(entry, card["labels"]) for entry in card["confusion"].values())
        and all(each.dtype == np.float64 and np.isfinite(each).all() for each in arrays.values())
        and arrays["centre"].ndim == 1
        and arrays["centre"].shape == arrays["scale"].shape
        and trial.shape == (1, len(set(card["labels"]))) == (1, len(card["labels"]))
        and bool(np.isfinite(trial).all())
    )


def _measures_distance(model: Model, novelty: Novelty) -> bool:
    trial = project(model.predictor.arrays, model.predictor.arrays["centre"])
    if model.card["embedding_revisions"]:
        trial = np.zeros(len(parse_feature(EMBEDDING).columns))
    finite = np.isfinite(novelty.examples).all() and 0 < novelty.reach < np.inf
    return bool(finite and novelty.examples.ndim == 2 and 0 <= novelty.chance(trial) <= 1)


def _fits(entry: Mapping[str, Any], labels: list[str]) -> bool:
    """Whether this is a confusion matrix of these labels, and nothing more."""
    counts = np.array(entry["counts"], dtype=np.intp).clip(0).reshape(len(labels), len(labels))
    return entry == confusion_entry(Confusion(tuple(labels), counts))


def _damaged(path: str | Path) -> FoldlensError:
    return FoldlensError(f"{path} is not a Foldlens model, or is damaged.")
