"""Encode every domain and compress the result into a library."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.cluster import KMeans

from foldlens.base.arrays import Floats
from foldlens.classify.builtin.library import DEPTH, NO_CLASS, LabelledLibrary
from foldlens.classify.schemes import SCHEMES, Scheme
from foldlens.search.encoder import DESCRIPTOR, EMBEDDING, Encoder, Encoding
from foldlens.search.entries import Codebook, Entries, as_bytes
from foldlens.search.geometry import BLOCK
from foldlens.training.classifier.corpus import Domain, lineage, rival_cuts, training_domains
from foldlens.training.classifier.distortions import blosum62

PARTS, WORDS = 16, 256  # a descriptor is stored in PARTS bytes
CODEBOOK_DOMAINS, CODEBOOK_SAMPLE = 5000, 25_000
AGREEMENT = 0.9


def fit_codebook(descriptors: Floats) -> Codebook:
    """A rotation that spreads the variance over the parts, and k-means words for each part."""
    sample = descriptors[:: len(descriptors) // CODEBOOK_SAMPLE + 1]
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, ::-1]
    deal = np.arange(DESCRIPTOR).reshape(-1, PARTS)
    deal[1::2] = deal[1::2, ::-1]
    rotation = axes[:, deal.T.ravel()].astype(np.float32)
    means = KMeans(WORDS, init="random", n_init=1, max_iter=20, random_state=0)
    words = [means.fit(sample @ part).cluster_centers_ for part in np.split(rotation, PARTS, 1)]
    return Codebook(rotation, np.array(words, np.float32), blosum62())


def encode_domains(
    domains: Sequence[Domain], encoder: Encoder, codebook: Codebook | None
) -> Entries:
    """An entry for each domain, in order. Without a codebook, one is fitted to a sample of them."""

    def encoded(domain: Domain) -> Encoding:
        return encoder.encode(*domain.piece(domain.rows))

    if codebook is None:
        sample = map(encoded, domains[:: len(domains) // CODEBOOK_DOMAINS + 1])
        codebook = fit_codebook(np.concatenate([each.windows[::BLOCK] for each in sample]))
    return Entries.joined([Entries.of(encoded(domain), codebook) for domain in domains])


def lineages(domains: Sequence[Domain], known: Scheme) -> list[list[str]]:
    """Each domain's codes. One that the scheme never classified may borrow a superfamily.

    It borrows where the domains of its class in the other scheme agree. Only the train split has a
    say in that, so that hiding a held-out entry hides all that it knows.
    """
    scheme, depth = known.name, known.superfamily + 1
    other = next(each.name for each in SCHEMES if each is not known)
    seen = {
        (lineage(d.labels[other])[-1], tuple(lineage(d.labels[scheme])[:depth]), d.group)
        for d in domains
        if len(d.labels) == len(SCHEMES) and d.split == "train"
    }
    votes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for key, codes, _ in seen:
        votes[key][codes] += 1
    agreed = {
        key: list(codes)
        for key, counts in votes.items()
        for codes, count in counts.items()
        if count >= AGREEMENT * counts.total()
    }
    return [
        lineage(domain.labels[scheme])
        if scheme in domain.labels
        else ([] if rivals else agreed.get(lineage(domain.labels[other])[-1], []))
        for domain, rivals in zip(domains, rival_cuts(domains), strict=True)
    ]


def _log_lengths(domains: Sequence[Domain]) -> dict[str, list[float]]:
    """By class, the log length of one domain of each group."""
    found: dict[str, dict[int, float]] = defaultdict(dict)
    for domain in domains:
        for scheme, label in domain.labels.items():
            for code in lineage(label):
                found[code][domain.group] = np.log(len(domain.cuts[scheme]))
    return {code: list(groups.values()) for code, groups in found.items()}


def _mean_and_spread(values: Sequence[float]) -> tuple[float, float]:
    return float(np.mean(values)), float(np.std(values))


def build_library(
    domains: Sequence[Domain],
    names: Mapping[str, str],
    entries: Entries,
    prototypes: Mapping[str, Floats],
) -> LabelledLibrary:
    """Label the entries, of which there is one for each domain."""
    codes = [lineages(domains, scheme) for scheme in SCHEMES]
    classes = ["", *sorted({code for scheme in codes for line in scheme for code in line})]
    number = {code: index for index, code in enumerate(classes)}
    numbers = [
        [[number[code] for code in line] + [NO_CLASS] * (DEPTH - len(line)) for line in scheme]
        for scheme in codes
    ]
    sizes = _log_lengths(training_domains(domains))
    texts = "\n".join(f"{code}\t{names.get(code, '')}" for code in classes)
    places = "\n".join("\t".join(domain.place) for domain in domains)
    return LabelledLibrary(
        entries=entries,
        identifiers=np.array(
            [[domain.identifiers.get(s.name, "").encode() for domain in domains] for s in SCHEMES]
        ),
        lineages=np.array(numbers, np.int16),
        groups=np.array([domain.group for domain in domains], np.int32),
        places=np.frombuffer(places.encode(), np.uint8),
        texts=np.frombuffer(texts.encode(), np.uint8),
        prototypes=as_bytes(np.array([prototypes.get(c, np.zeros(EMBEDDING)) for c in classes])),
        training_groups=np.array([len(sizes.get(code, [])) for code in classes], np.int16),
        sizes=np.array([_mean_and_spread(sizes.get(c, [0])) for c in classes], np.float32),
    )
