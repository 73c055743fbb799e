"""From files to the chains, domains and graphs that features describe."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial

import numpy as np

from foldlens.base.progress import Progress, no_progress
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.methods import make_splitter
from foldlens.domains.partition import UNASSIGNED
from foldlens.errors import FoldlensError
from foldlens.features.cache import digest, recall
from foldlens.features.parallel import FILES_PER_PROCESS, Results, run_and_remember
from foldlens.inputs.listing import item_at, read_content
from foldlens.network.contacts import Network
from foldlens.network.graphs import is_graph_file, parse_graph
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure, parse_structure

_SAMPLES_PARSED = 20
_DOMAIN_SHARE = 0.8  # of a chain that is one domain, but for its tails


class Content(StrEnum):
    ALL_ATOMS = "all atoms"
    TRACE = "no side chains"
    GRAPH = "graph"


@dataclass(frozen=True)
class Excerpt:
    """Part of a file. No chain means every chain, and no chopping all of its residues."""

    path: str
    chain: str = ""
    chopping: str = ""
    model: int = 0
    """Of an ensemble, counted from 0."""


@dataclass(frozen=True)
class Sample:
    """One chain, domain or graph, and what is known of it without reading it again."""

    path: str
    chopping: str
    file_digest: bytes
    chain: str
    """The chain's key."""
    chain_name: str
    content: Content
    size: int
    sequence: str
    model: int = 0

    @property
    def identity(self) -> tuple[bytes, int, str, str]:
        return self.file_digest, self.model, self.chain, self.chopping


type Found = list[Sample | FoldlensError]
"""For each chain that an excerpt names, its sample or what is wrong with it."""


def in_reading_order(paths: Iterable[str]) -> list[str]:
    """A compressed tar can be read quickly only from its start to its end."""
    return sorted(
        paths, key=lambda path: [(m.archive, m.offset) for m in item_at(path).members[:1]]
    )


def content_of(thing: Chain | Network) -> tuple[Content, int]:
    """What there is, and its number of residues or nodes."""
    if isinstance(thing, Network):
        return Content.GRAPH, thing.size
    return Content.ALL_ATOMS if thing.has_side_chains else Content.TRACE, len(thing)


def survey(
    excerpts: Sequence[Excerpt], jobs: int = 1, progress: Progress = no_progress
) -> list[Found]:
    """Look into every file. One that has been seen before is only read, not parsed."""
    paths = in_reading_order(dict.fromkeys(excerpt.path for excerpt in excerpts))
    digests: dict[str, bytes] = {}
    unreadable: dict[str, FoldlensError] = {}
    for done, path in enumerate(paths):
        progress(done, len(paths))
        try:
            digests[path] = digest(read_content(path))
        except FoldlensError as error:
            unreadable[path] = error
    keys = {
        each: digest("survey", digests[each.path], each)
        for each in excerpts
        if each.path in digests
    }
    known = recall(list(keys.values()))
    missing: defaultdict[str, dict[bytes, Excerpt]] = defaultdict(dict)
    for excerpt, key in keys.items():
        if key not in known:
            missing[excerpt.path][key] = excerpt
    tasks = [(path, digests[path], missing[path]) for path in paths if path in missing]
    jobs = min(jobs, len(tasks) // FILES_PER_PROCESS)
    known |= run_and_remember(_survey_file, tasks, jobs, progress)
    return [
        _decode(known[keys[each]], each, digests[each.path])
        if each in keys
        else [unreadable[each.path]]
        for each in excerpts
    ]


def open_file(path: str, file_digest: bytes, model: int = 0) -> Structure | Network:
    """Read a file that has been surveyed."""
    data = read_content(path)
    if digest(data) != file_digest:
        raise FoldlensError(f"{path} has changed since it was first read: load the data again.")
    if is_graph_file(path):
        return parse_graph(data, path)
    return parse_structure(data, path, model=model)


def cut_out(whole: Structure | Network, chain_key: str, chopping: str) -> Chain | Network:
    """What a sample stands for."""
    if isinstance(whole, Network):
        return whole
    chain = next(each for each in whole.chains if each.key == chain_key)
    if chain.problem:
        raise FoldlensError(f"No feature describes {chain.description}: {chain.problem}.")
    if not chopping:
        return chain
    rows = np.flatnonzero(parse_chopping(chopping, chain).domain_of != UNASSIGNED)
    if not len(rows):
        raise FoldlensError(f'The chopping "{chopping}" holds no residue.')
    return chain.take(rows)


def are_whole_chains(samples: Sequence[Sample]) -> bool:
    """Whether a third or more are chains that classifying would cut up, by an even spread of them.

    A missing chopping does not tell, since many collections have a file for each domain.
    """
    some = samples[:: math.ceil(len(samples) / _SAMPLES_PARSED)]
    return 3 * sum(map(_exceeds_one_domain, some)) >= len(some)


def _exceeds_one_domain(sample: Sample) -> bool:
    if sample.chopping or sample.content is Content.GRAPH:
        return False
    try:
        chain = cut_out(open_file(sample.path, sample.file_digest, sample.model), sample.chain, "")
        assert isinstance(chain, Chain)
        partition = make_splitter(chain).split(None).partition
    except FoldlensError:  # a file that has since been moved must not cost the model
        return True
    sizes = (len(partition.rows(domain)) for domain in range(partition.count))
    return max(sizes, default=0) < _DOMAIN_SHARE * len(chain)


def _survey_file(task: tuple[str, bytes, dict[bytes, Excerpt]], _: Progress) -> Results:
    path, file_digest, excerpts = task
    opened = cache(partial(open_file, path, file_digest))
    try:
        facts = {key: _facts(opened(each.model), each) for key, each in excerpts.items()}
    except FoldlensError as error:
        facts = {key: [str(error)] for key in excerpts}
    return {key: json.dumps(each).encode() for key, each in facts.items()}


def _facts(whole: Structure | Network, excerpt: Excerpt) -> list[object]:
    """For each chain, the last fields of a Sample, or a sentence."""
    if isinstance(whole, Network):
        return [("", "", *content_of(whole), "")]
    try:
        chains = whole.select(excerpt.chain or None)
    except FoldlensError as error:
        return [str(error)]
    facts: list[object] = []
    for chain in chains:
        try:
            domain = cut_out(whole, chain.key, excerpt.chopping)
            assert isinstance(domain, Chain)
            facts.append((chain.key, chain.name, *content_of(domain), domain.sequence))
        except FoldlensError as error:
            facts.append(f"{excerpt.path}: {error}")
    return facts


def _decode(facts: bytes, excerpt: Excerpt, file_digest: bytes) -> Found:
    known = excerpt.path, excerpt.chopping, file_digest
    return [
        FoldlensError(each)
        if isinstance(each, str)
        else Sample(*known, each[0], each[1], Content(each[2]), each[3], each[4], excerpt.model)
        for each in json.loads(facts)
    ]
