"""The errors that users see."""


class FoldlensError(Exception):
    """A problem with the user's input. The message is one plain sentence, fit to show as it is."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def is_out_of_memory(error: BaseException) -> bool:
    """ONNX Runtime, the loader of libraries and threads each say so in their own way."""
    signs = ("bad_alloc", "allocate memory", "failed to map segment", "can't start new thread")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
