"""The bundle's entry point."""

import multiprocessing
import os
import runpy
import sys

if __name__ == "__main__":
    # joblib starts its workers as `python -m MODULE` and its tracker as `python -c CODE`, and in a
    # bundle this program stands in for Python.
    match sys.argv[1:]:
        case ["-m", module, *arguments] if module.startswith("joblib."):
            sys.argv[1:] = arguments
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [*_, "-c", code] if code.startswith("from joblib.externals.loky"):
            exec(code)
        case ["--multiprocessing-fork", handle] if handle.isdigit():  # the same, on Windows
            from joblib.externals.loky.backend import popen_loky_win32

            # The handle is the parent's, and a frozen worker's command line does not name it.
            popen_loky_win32.main(int(handle), os.getppid())
        case _:
            multiprocessing.freeze_support()
            from foldlens_app.cli.main import main

            sys.exit(main())
