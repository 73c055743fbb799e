"""The recipes are tried on the CPU, in a process that may have drawn a window before."""

import sys

# torch's optimisers import its GPU compiler, whose LLVM crashes beside the one that Mesa loads.
sys.modules["triton"] = None
