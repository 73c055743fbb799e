"""Record which sequences the Embedding's network learned from.

python -m foldlens.training.embedding_sketch CORPUS
"""

import argparse
from pathlib import Path

import numpy as np

from foldlens.features.learned import SKETCH_FILE, sketch
from foldlens.training.classifier.corpus import read_domains, training_domains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    domains = training_domains(read_domains(parser.parse_args().corpus))
    hashes = sketch(domain.piece(domain.rows)[1] for domain in domains)
    np.savez_compressed(SKETCH_FILE, steps=np.diff(hashes, prepend=np.uint32(0)))


if __name__ == "__main__":
    main()
