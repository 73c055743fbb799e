"""Time Chainsaw, which lives in a Python environment of its own.

Make that environment with `pip install protein-domain-segmentation`. `time_chainsaw` runs this
same file there, so only the standard library is imported at the top.
"""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def time_chainsaw(python: str | Path, files: Sequence[str | Path]) -> list[float]:
    """CPU seconds on one thread for each single-chain, all-atom PDB file.

    Reading the file and STRIDE count. Imports, loading the model and a first warm-up chain do
    not, and nor does the wrapper's renumbering, which would start a Python for each chain.
    """
    done = subprocess.run(
        [python, "-I", "-Wignore", __file__, *files],
        env=os.environ | ONE_THREAD,
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def sample_files(corpus: str | Path, count: int) -> list[Path]:
    """All-atom chains of the corpus's test split, at evenly spaced ranks of length."""
    from foldlens.base.tables import read_table

    table = read_table(Path(corpus) / "chains.tsv", ("file", "residues", "atoms", "split"))
    rows = [row for row in table.rows if row["split"] == "test" and row["atoms"] == "heavy"]
    rows.sort(key=lambda row: int(row["residues"]))
    ranks = ((2 * index + 1) * len(rows) // (2 * count) for index in range(count))
    return [table.locate(rows[rank]["file"]) for rank in ranks]


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _main(files: list[str]) -> None:
    from protein_domain_segmentation.chainsaw.run_chainsaw import _predict, load_model

    model = load_model(post_process_domains=False)
    seconds = []
    for file in [files[0], *files]:
        start = _cpu_seconds()
        _predict(model, file, renumber_pdbs=False)
        seconds.append(_cpu_seconds() - start)
    print(json.dumps(seconds[1:]))


if __name__ == "__main__":
    _main(sys.argv[1:])
