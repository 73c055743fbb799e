"""Features for many samples: in parallel, and never twice for the same content."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.features.cache import digest, recall
from foldlens.features.networks import Networks
from foldlens.features.parallel import FILES_PER_PROCESS, Results, run_and_remember
from foldlens.features.registry import Feature, Part
from foldlens.features.samples import Sample, cut_out, in_reading_order, open_file

type _Wanted = dict[Sample, dict[bytes, Part]]
_VALUES, _REFUSAL = b"V", b"R"
_warmed_up: set[Part] = set()


@dataclass(frozen=True, eq=False)
class Matrix:
    """A feature's values, with a row for each sample."""

    feature: Feature
    values: Floats
    seconds: Floats
    """The CPU time that each row took when it was computed, which may be long ago."""
    refusals: dict[int, str]
    """Why some rows hold NaN."""


def extract(
    samples: Sequence[Sample],
    features: Sequence[Feature],
    jobs: int = 1,
    progress: Progress = no_progress,
) -> list[Matrix]:
    """One matrix for each feature. A file is parsed once, however many need it."""
    parts = dict.fromkeys(part for feature in features for part in feature.computed_parts)
    keys: dict[Part, list[bytes]] = {}
    known: dict[bytes, bytes] = {}
    missing: defaultdict[str, _Wanted] = defaultdict(dict)
    for part in parts:
        progress(0, len(samples))
        recipe = part.name, part.definition.revision()
        keys[part] = [digest(recipe, sample.identity) for sample in samples]
        known |= recall(keys[part])
        for sample, key in zip(samples, keys[part], strict=True):
            if objection := part.objection(sample.content, sample.size):
                known[key] = _REFUSAL + objection.encode()
            elif key not in known:
                missing[sample.path].setdefault(sample, {})[key] = part
    jobs = min(jobs, len(missing) // FILES_PER_PROCESS)
    tasks = [missing[path] for path in in_reading_order(missing)]
    if jobs > 1:  # or every worker would compile the same code, with nobody to say so
        known |= run_and_remember(_extract_file, [tasks.pop(0)], 1, progress)
    known |= run_and_remember(_extract_file, tasks, jobs, progress)
    matrices = []
    for feature in features:
        progress(len(samples), len(samples))
        stored = {part: [known[key] for key in keys[part]] for part in feature.computed_parts}
        matrices.append(_assemble(samples, feature, stored))
    return matrices


def _assemble(
    samples: Sequence[Sample], feature: Feature, stored: dict[Part, list[bytes]]
) -> Matrix:
    blocks = [np.full((len(samples), len(part.columns)), np.nan) for part in feature.parts]
    seconds, refusals = np.zeros(len(samples)), {}
    for part, block in zip(feature.parts, blocks, strict=True):
        for row, sample in enumerate(samples):
            if not isinstance(part, Part):
                block[row] = part.find(sample)
                if objection := part.objection(sample):
                    refusals[row] = objection
            elif (result := stored[part][row]).startswith(_REFUSAL):
                refusals[row] = result[1:].decode()
            else:
                numbers = np.frombuffer(result, offset=1)
                seconds[row] += numbers[0]
                block[row] = numbers[1:]
    return Matrix(feature, np.hstack(blocks), seconds, refusals)


def _extract_file(wanted: _Wanted, progress: Progress) -> Results:
    first = next(iter(wanted))
    opened = cache(partial(open_file, first.path, first.file_digest))
    results = {}
    for sample, parts in wanted.items():
        source = Networks(cut_out(opened(sample.model), sample.chain, sample.chopping))
        for key, part in parts.items():
            progress(0, 1)
            try:
                results[key] = _VALUES + _timed(part, source, progress).tobytes()
            except FoldlensError as error:
                results[key] = _REFUSAL + str(error).encode()
    return results


def _timed(part: Part, source: Networks, progress: Progress) -> Floats:
    """The CPU seconds, then the values."""
    if part not in _warmed_up:  # loading or compiling the code is no part of a feature's cost
        part.compute(source, progress)
        _warmed_up.add(part)
    start = time.thread_time() + source.seconds_saved
    values = part.compute(source, progress)
    return np.append(time.thread_time() + source.seconds_saved - start, values)
