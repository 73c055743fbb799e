"""CPU time of the interfaces and of GraphML, once the domains are known and imports are done.

python tests/benchmarks/interfaces.py FILE…
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import foldlens


def milliseconds(work):
    started = time.process_time()
    work()
    return round(1000 * (time.process_time() - started))


if __name__ == "__main__":
    print("file\tchains\tresidues\tinterfaces\tinterfaces_ms\tgraphml_ms")
    foldlens.analyse(sys.argv[1], model=None).interfaces()
    with tempfile.TemporaryDirectory() as folder:
        for path in sys.argv[1:]:
            analysis = foldlens.analyse(path, model=None)
            graph = partial(analysis.export, Path(folder) / "x.graphml")
            times = milliseconds(analysis.interfaces), min(milliseconds(graph) for _ in range(2))
            chains = analysis.structure.chains
            sizes = len(chains), sum(map(len, chains)), len(analysis.interfaces())
            print(Path(path).name, *sizes, *times, sep="\t")
