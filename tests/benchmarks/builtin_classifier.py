"""The built-in classifier beside Foldseek, Chainsaw's clock and the paper's best feature.

python tests/benchmarks/builtin_classifier.py accuracy CORPUS
python tests/benchmarks/builtin_classifier.py speed CORPUS CHAINSAW_PYTHON
python tests/benchmarks/builtin_classifier.py feature CORPUS
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from chainsaw import sample_files, time_chainsaw
from threadpoolctl import threadpool_limits

from foldlens.base.tables import read_table
from foldlens.classify.answer import CATH
from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.classify.dataset import load_dataset
from foldlens.classify.evaluation import out_of_fold
from foldlens.classify.study import approaches, labelled_sets
from foldlens.domains.chopping import parse_chopping
from foldlens.features.networks import PAPER_RULE
from foldlens.features.registry import BEST_COMBINED, parse_feature
from foldlens.structure.reading import read_structure
from foldlens.training.classifier.corpus import TABLE_STEMS, read_domains
from foldlens.training.classifier.evaluation import Evaluation
from foldlens.training.classifier.scoring import foldseek_accuracies, protocol

TIMED_CHAINS, TIMED_DOMAINS, TIMED_PASSES = 24, 300, 3


def accuracy(corpus):
    """Measures again what the card states."""
    for scheme in TABLE_STEMS:
        row = foldseek_accuracies(corpus, scheme)
        print("Foldseek,", scheme, *(f"{share:.3f} of {count}" for count, share in row), sep="  ")
    figures = Evaluation(builtin_classifier(), corpus, read_domains(corpus)).figures()
    print(json.dumps(figures, indent=1))


def speed(corpus, chainsaw_python):
    """Both schemes for one CATH test domain, which is in memory and hidden from the library."""
    theirs = np.mean(time_chainsaw(chainsaw_python, sample_files(corpus, TIMED_CHAINS)))
    rows = sorted(protocol(corpus, CATH)[0], key=lambda row: int(row["residues"]))
    start = time.process_time()
    classifier = builtin_classifier()
    loading = time.process_time() - start
    queries = []
    for rank in range(TIMED_DOMAINS):
        row = rows[(2 * rank + 1) * len(rows) // (2 * TIMED_DOMAINS)]
        chain = read_structure(corpus / row["file"]).chain(row["chain"])
        domain = chain.take(parse_chopping(row["chopping"], chain).rows(0))
        queries.append((domain, classifier.library.groups == int(row["group"])))
    passes = []
    for _ in range(TIMED_PASSES):
        start = time.process_time()
        for query in queries:
            classifier.classify(*query)
        passes.append((time.process_time() - start) / len(queries))
    ours = np.median(passes)
    print(f"Chainsaw {theirs * 1e3:.0f} ms a chain, classifier {ours * 1e3:.2f} ms a domain")
    print(f"{theirs / ours:.0f} times; loading {loading * 1e3:.0f} ms")


def feature(corpus):
    """The paper's sets under grouped folds, counting only domains outside the train split."""
    best = parse_feature(BEST_COMBINED)
    compared = approaches([best, parse_feature("Embedding")])
    print("| Set | Domains scored |", " | ".join(each.name for each in compared), "|")
    errors, counts = [], []
    for stem in TABLE_STEMS.values():
        rows = read_table(corpus / f"{stem}.tsv", ("split",)).rows
        fresh_lines = {row.line for row in rows if row["split"] != "train"}
        dataset = load_dataset(corpus / f"{stem}.tsv").usable_for([best]).filtered(PAPER_RULE)
        for labelled in labelled_sets(dataset)[0]:
            plan = next(plan for plan in labelled.plans if not plan.plain)
            fresh = np.array([entry.row in fresh_lines for entry in plan.entries])
            errors.append([])
            for each in compared:
                values = plan.matrices([each.feature])[0].values
                guesses = out_of_fold(values, plan.classes, plan.groups, plan.fold_of, each.method)
                errors[-1].append(np.mean((guesses.argmax(axis=1) != plan.classes)[fresh]))
            counts.append(fresh.sum())
            print("|", labelled.name, "|", counts[-1], *(f"| {e:.3f}" for e in errors[-1]), "|")
    for name, weights in (("Mean error of the sets", None), ("Error of all answers", counts)):
        means = np.average(errors, axis=0, weights=weights)
        print("|", name, "|", sum(counts), *(f"| {mean:.3f}" for mean in means), "|")


if __name__ == "__main__":
    with threadpool_limits(1):
        measure = {"accuracy": accuracy, "speed": speed, "feature": feature}[sys.argv[1]]
        measure(Path(sys.argv[2]), *sys.argv[3:])
