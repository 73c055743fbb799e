"""The auto parser beside its peers: accuracy on the test split, and CPU time.

python tests/benchmarks/auto_parser.py accuracy CORPUS
python tests/benchmarks/auto_parser.py speed CORPUS CHAINSAW_PYTHON
"""

import sys
import time
from pathlib import Path

import numpy as np
from chainsaw import sample_files, time_chainsaw
from threadpoolctl import threadpool_limits

from foldlens.analysis.chain import splitter_for
from foldlens.base.tables import read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.methods import make_splitter
from foldlens.domains.partition import Partition
from foldlens.domains.scoring import score, summarise
from foldlens.structure.reading import read_structure

PEERS = ("chainsaw", "merizo", "unidoc")
TIMED_CHAINS = 24
TIMED_PASSES = 5


def accuracy(corpus):
    """The others. The shipped parser has seen these chains: its card has its twin's figures."""
    table = read_table(Path(corpus) / "chains.tsv", ("file", "chopping", "split"))
    peers = {row["file"]: row for row in read_table(table.locate("peers-domains.tsv"), PEERS).rows}
    scores = {name: [] for name in ("nml-dip", *PEERS, "one domain")}
    for row in (row for row in table.rows if row["split"] == "test"):
        chain = read_structure(table.locate(row["file"])).chain()
        answers = [
            make_splitter(chain, "nml-dip").split().partition,
            *(parse_chopping(peers[row["file"]][peer], chain) for peer in PEERS),
            Partition.whole(len(chain)),
        ]
        for name, answer in zip(scores, answers, strict=True):
            scores[name].append(score(parse_chopping(row["chopping"], chain), answer))

    print("| | IoU single | IoU multi | IoU balanced | Correct, balanced | 75% rule, balanced |")
    for name, each in scores.items():
        iou = summarise(each)
        cells = [iou["single"], iou["multi"], iou["balanced"]]
        cells += [summarise(each, measure)["balanced"] for measure in ("correct", "paper_rule")]
        print("|", name, *(f"| {c.mean:.3f} ({c.low:.3f}–{c.high:.3f})" for c in cells), "|")


def speed(corpus, chainsaw_python):
    files = sample_files(corpus, TIMED_CHAINS)
    theirs = np.mean(time_chainsaw(chainsaw_python, files))
    passes = []
    for _ in range(1 + TIMED_PASSES):
        start = time.process_time()
        for file in files:
            splitter_for(read_structure(file).chain()).split()
        passes.append((time.process_time() - start) / len(files))
    ours = np.median(passes[1:])  # the first loads the networks
    print(f"Chainsaw {theirs * 1e3:.0f} ms, auto {ours * 1e3:.2f} ms: {theirs / ours:.0f} times")


if __name__ == "__main__":
    with threadpool_limits(1):
        {"accuracy": accuracy, "speed": speed}[sys.argv[1]](*sys.argv[2:])
