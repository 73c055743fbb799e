"""What exports cost, in CPU time: python tests/benchmarks/export.py

Each format beside the analysis of the same file, then per-domain files of 100 and 1,000 chains.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import gemmi
from made_up import example

import foldlens
from foldlens_resources import ROOT

FORMATS = ("pdb", "cif", "pml", "fasta", "svg", "html")


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def write_copies(path, copies):
    """Copies of a nanobody on a grid."""
    source, structure, model = example("7CFN.cif.gz")[0]["N"], gemmi.Structure(), gemmi.Model(1)
    for copy in range(copies):
        chain, shift = source.clone(), gemmi.Position(*(60 * int(x) for x in f"{copy:03d}"))
        chain.name = f"N{copy}"
        for residue in chain:
            residue.subchain = ""
            for atom in residue:
                atom.pos += shift
        model.add_chain(chain)
    structure.add_model(model)
    structure.setup_entities()
    structure.make_mmcif_document().write_file(str(path))
    return path


def export_pieces(path, output):
    foldlens.analyse(path).export(output, per_domain=True)


def main(folder):
    print("file", "analysis", *FORMATS, sep="\t")
    for name in ("2XHE.pdb.gz", "7CFN.cif.gz"):
        analysis = foldlens.analyse(path := ROOT / "examples" / name)
        works = [partial(analysis.export, folder / f"x.{each}") for each in FORMATS]
        times = (seconds(work, 3) for work in (partial(foldlens.analyse, path), *works))
        print(name, *(f"{1000 * each:.0f} ms" for each in times), sep="\t")
    for copies in (100, 1000):
        path = write_copies(folder / f"{copies}.cif", copies)
        cost = seconds(partial(export_pieces, path, folder / f"of{copies}.cif"))
        print(f"{copies} chains: read, analysed and written per domain in {cost:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
