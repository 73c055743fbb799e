"""Search and clustering on the corpus. FOLDER keeps the encoded domains between runs.

python tests/benchmarks/libraries.py accuracy CORPUS FOLDER [val]
python tests/benchmarks/libraries.py speed CORPUS FOLDER [CHAINSAW_PYTHON]
python tests/benchmarks/libraries.py scale CORPUS FOLDER
"""

import csv
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from chainsaw import sample_files, time_chainsaw

from foldlens.search.clustering import cluster
from foldlens.search.hits import find_hits
from foldlens.search.library import Library, open_library, save_library
from foldlens.search.likeness import shipped_likeness
from foldlens.search.ranking import rank

CHANCES = np.array([1e-2, 1e-3, 1e-4, 1e-5])


def domains(corpus, folder, *splits):
    from foldlens.training.search import read_domains  # scikit-learn would count as our memory

    return read_domains(corpus, folder, *splits)


def accuracy(corpus, folder, split="test"):
    from sklearn.metrics import adjusted_mutual_info_score

    queries = domains(corpus, folder, split)
    targets = domains(corpus, folder, *(["train", "val"] if split == "test" else ["train"]))
    with (corpus / "cath.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        learned = {row["label"] for row in rows if row["split"] == "train"}
    unseen = np.array([label not in learned for label in queries.superfamilies])
    encodings = [queries.library.encoding(entry) for entry in range(len(queries.library))]

    print(f"{len(encodings)} queries against {len(targets.library)} domains")
    shares, reached = measure(queries, encodings, targets)
    print("Sensitivity:", mean(shares), "| superfamily never learned:", mean(shares[unseen]))
    if split == "test":
        everything = domains(corpus, folder, "train", "val", "test")
        print("Never learned, against all other domains:", mean(strangers(everything, learned)))
    lengths = queries.library.entries.lengths
    for name, chosen in (("all", lengths > 0), ("under 80 residues", lengths < 80)):
        print(f"Unrelated pairs at chances {CHANCES}, {name}:", rates(reached[chosen]))
    few = np.random.default_rng(0).choice(len(targets.library), 300, replace=False)
    small = Library.joined([targets.library], few)
    small = type(targets)(small, targets.superfamilies[few], targets.topologies[few])
    print("The same in a library of 300:", rates(measure(queries, encodings, small)[1]))

    started = time.process_time()
    numbers = cluster(queries.library).numbers
    print(f"{numbers.max() + 1} clusters in {time.process_time() - started:.1f} s")
    for name, chosen in (("all", np.ones_like(unseen)), ("never learned", unseen)):
        score = adjusted_mutual_info_score(queries.superfamilies[chosen], numbers[chosen])
        print(f"Adjusted mutual information, {name} ({chosen.sum()}): {score:.4f}")


def measure(queries, encodings, targets):
    """For each query, its sensitivity; and its unrelated pairs, at each chance and in all."""
    shares, reached = [], []
    for query, encoding in enumerate(encodings):
        ranking = rank(targets.library.entries, encoding)
        same = targets.superfamilies == queries.superfamilies[query]
        unrelated = targets.topologies != queries.topologies[query]
        false = unrelated[ranking.entries]
        found = same[ranking.entries][np.cumsum(false) == 0].sum()
        shares.append(found / same.sum() if same.any() else np.nan)
        chances = shipped_likeness().chances(ranking.scores[false])
        reached.append([*(chances[:, None] <= CHANCES).sum(axis=0), unrelated.sum()])
    return np.array(shares), np.array(reached)


def strangers(everything, learned):
    """Few such queries have a relative in train or val, so here those of test count too."""
    shares, names = [], everything.superfamilies
    for query in np.flatnonzero([each not in learned for each in names]).tolist():
        if (relatives := np.count_nonzero(names == names[query]) - 1) > 0:
            others = np.delete(np.arange(len(names)), query)
            library = Library.joined([everything.library], others)
            found = others[rank(library.entries, everything.library.encoding(query)).entries]
            before = np.cumsum(everything.topologies[found] != everything.topologies[query]) == 0
            shares.append(np.count_nonzero(names[found][before] == names[query]) / relatives)
    return np.array(shares)


def mean(shares):
    return f"{np.nanmean(shares):.3f} of {np.isfinite(shares).sum()}"


def rates(reached):
    *counts, pairs = reached.sum(axis=0)
    return ", ".join(f"{count / pairs:.1e}" for count in counts)


def speed(corpus, folder, chainsaw_python=None):
    queries, targets = domains(corpus, folder, "test"), domains(corpus, folder, "train", "val")
    chains = [queries.library.domain(entry) for entry in range(0, len(queries.library), 5)]
    for superposed in (False, True):
        find_hits(chains[0], targets.library, superposed=superposed)
        started = time.process_time()
        for chain in chains:
            find_hits(chain, targets.library, superposed=superposed)
        cost = 1000 * (time.process_time() - started) / len(chains)
        print(f"{cost:.1f} ms a query, encoding included, ten hits, superposed: {superposed}")
    if chainsaw_python:
        theirs = np.mean(time_chainsaw(chainsaw_python, sample_files(corpus, 24)))
        print(f"Chainsaw: {1000 * theirs:.0f} ms a chain")


def scale(corpus, folder):
    """Copies of the corpus, with noise on their embeddings. Each step has a process to itself."""
    original, random = domains(corpus, folder, "train", "val").library, np.random.default_rng(0)
    for count in (100_000, 1_000_000):
        copies = []
        for _ in range(count // len(original) + 1):
            embeddings = original.arrays["embeddings"]
            noisy = 0.975 * embeddings + random.normal(0, 6, embeddings.shape)  # cosine 0.975
            noisy = np.clip(np.rint(noisy), -127, 127).astype(np.int8)
            copies.append(Library({**original.arrays, "embeddings": noisy}))
        save_library(path := folder / "copies.fllib", copies, np.arange(count))
        print(f"{count:,} domains, {path.stat().st_size / 1e9:.2f} GB on disk", flush=True)
        for step in ("query_copies", "cluster_copies"):
            subprocess.run([sys.executable, __file__, step, corpus, folder], check=True)
        path.unlink()


def query_copies(corpus, folder):
    queries, started = open_library(folder / "test.fllib"), time.process_time()
    library = open_library(folder / "copies.fllib")
    opened = time.process_time()
    for entry in range(0, 1000, 50):
        find_hits(queries.domain(entry), library, superposed=False)
    cost = 1000 * (time.process_time() - opened) / 20
    print(f"  opened in {1000 * (opened - started):.0f} ms; {cost:.0f} ms a query; {memory()}")


def cluster_copies(corpus, folder):
    library, started = open_library(folder / "copies.fllib"), time.process_time()
    count = len(cluster(library).representatives)
    print(f"  {count:,} clusters in {time.process_time() - started:.0f} s; {memory()}")


def memory():
    lines = Path("/proc/self/status").read_text().splitlines()
    kept = (line.split() for line in lines if line.startswith(("VmHWM", "RssAnon", "RssFile")))
    return ", ".join(f"{name} {int(size) / 1e3:.0f} MB" for name, size, _ in kept)


if __name__ == "__main__":
    steps = (accuracy, speed, scale, query_copies, cluster_copies)
    step = next(each for each in steps if each.__name__ == sys.argv[1])
    step(Path(sys.argv[2]), Path(sys.argv[3]), *sys.argv[4:])
