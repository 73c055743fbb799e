"""Encode every domain and compress the result into a library."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.cluster import KMeans

from foldlens.base.arrays import Floats
from foldlens.classify.builtin.comparison import CONTACT_REACH, window_centres
from foldlens.classify.builtin.library import (
    BYTE_SCALE,
    DEPTH,
    NO_CLASS,
    SCHEMES,
    SUPERFAMILY_LEVELS,
    Library,
)
from foldlens.search.encoder import DESCRIPTOR, EMBEDDING, Encoder
from foldlens.search.geometry import BLOCK
from foldlens.training.classifier.corpus import Domain, lineage, rival_cuts, training_domains
from foldlens.training.classifier.distortions import blosum62

PARTS, WORDS = 16, 256  # a descriptor is stored in PARTS bytes
NEAR, FAR = 3, 9  # blocks along the chain
CODEBOOK_SAMPLE = 25_000
AGREEMENT = 0.9


def _as_bytes(vectors: np.ndarray) -> np.ndarray:
    return np.array(np.clip(np.rint(BYTE_SCALE * vectors), -127, 127), np.int8)


def contacts(trace: Floats) -> np.ndarray:
    """Each block's nearest earlier, later and far-off block, as offsets; 0 for none."""
    centres = window_centres(trace)[::BLOCK]
    rows = np.arange(len(centres))
    offsets = rows - rows[:, None]
    distances = np.linalg.norm(centres - centres[:, None], axis=-1)
    found = []
    for kind in (offsets <= -NEAR, offsets >= NEAR, np.abs(offsets) >= FAR):
        allowed = np.where(kind & (np.abs(offsets) <= 127), distances, np.inf)
        found.append((allowed.argmin(axis=1) - rows) * (allowed.min(axis=1) < CONTACT_REACH))
    return np.column_stack(found).astype(np.int8)


def quantised(descriptors: Floats) -> tuple[Floats, Floats, np.ndarray]:
    """A rotation that spreads the variance over the parts, a codebook, and each one's words."""
    sample = descriptors[:: len(descriptors) // CODEBOOK_SAMPLE + 1]
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, ::-1]
    deal = np.arange(DESCRIPTOR).reshape(-1, PARTS)
    deal[1::2] = deal[1::2, ::-1]
    rotation = axes[:, deal.T.ravel()].astype(np.float32)
    codebook, words = [], []
    for part in np.split(rotation, PARTS, axis=1):
        means = KMeans(WORDS, init="random", n_init=1, max_iter=20, random_state=0)
        codebook.append(means.fit(sample @ part).cluster_centers_)
        words.append(means.predict(descriptors @ part).astype(np.uint8))
    return rotation, np.array(codebook, np.float32), np.column_stack(words)


def lineages(domains: Sequence[Domain], scheme: str) -> list[list[str]]:
    """Each domain's codes. One that the scheme never classified may borrow a superfamily.

    It borrows where the domains of its class in the other scheme agree. Only the train split has a
    say in that, so that hiding a held-out entry hides all that it knows.
    """
    other = next(name for name in SCHEMES if name != scheme)
    depth = SUPERFAMILY_LEVELS[SCHEMES.index(scheme)] + 1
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
    encoder: Encoder,
    prototypes: Mapping[str, Floats],
) -> Library:
    """A library with one entry for each domain, in order."""
    codes = [lineages(domains, scheme) for scheme in SCHEMES]
    classes = ["", *sorted({code for scheme in codes for line in scheme for code in line})]
    number = {code: index for index, code in enumerate(classes)}
    numbers = [
        [[number[code] for code in line] + [NO_CLASS] * (DEPTH - len(line)) for line in scheme]
        for scheme in codes
    ]
    sizes = _log_lengths(training_domains(domains))

    embeddings, blocks, letters, nearby = [], [], [], []
    for domain in domains:
        encoded = encoder.encode(*domain.piece(domain.rows))
        embeddings.append(encoded.embedding)
        blocks.append(encoded.windows[::BLOCK].copy())
        letters.append(encoded.letters[: BLOCK * len(blocks[-1])].astype(np.uint8))
        nearby.append(contacts(encoded.trace))
    rotation, codebook, words = quantised(np.concatenate(blocks))
    texts = "\n".join(f"{code}\t{names.get(code, '')}" for code in classes)
    return Library(
        identifiers=np.array(
            [[domain.identifiers.get(s, "").encode() for domain in domains] for s in SCHEMES]
        ),
        lineages=np.array(numbers, np.int16),
        groups=np.array([domain.group for domain in domains], np.int32),
        lengths=np.array([len(domain.rows) for domain in domains], np.int16),
        embeddings=_as_bytes(np.array(embeddings)),
        descriptors=words,
        letters=np.concatenate(letters).reshape(-1, BLOCK),
        contacts=np.concatenate(nearby),
        texts=np.frombuffer(texts.encode(), np.uint8),
        prototypes=_as_bytes(np.array([prototypes.get(c, np.zeros(EMBEDDING)) for c in classes])),
        training_groups=np.array([len(sizes.get(code, [])) for code in classes], np.int16),
        sizes=np.array([_mean_and_spread(sizes.get(c, [0])) for c in classes], np.float32),
        rotation=rotation,
        codebook=codebook,
        substitutions=blosum62(),
    )
