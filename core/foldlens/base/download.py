"""One download: within the size limit, retried politely, and open to cancelling throughout."""

import time
from typing import Any

from foldlens import __version__
from foldlens.base.files import check_size
from foldlens.base.progress import Progress
from foldlens.base.threads import run_abandonable
from foldlens.errors import FoldlensError

TIMEOUT_SECONDS = 30.0
RETRY_SECONDS = (1.0, 2.0, 4.0)
_LONGEST_WAIT = 60.0
_BLOCK_BYTES = 1 << 16


class NotFound(FoldlensError):
    """The service answered, and has no such thing."""


def download(url: str, service: str, name: str, progress: Progress) -> bytes:
    """The content at an address. Messages speak of `name`, which `service` is to supply."""
    from http.client import HTTPException
    from ssl import SSLCertVerificationError
    from urllib.error import HTTPError, URLError

    transfer = _Transfer(url, f"The download of {name}")
    try:
        # Connecting cannot be interrupted, so it is left to a thread that can be abandoned.
        return run_abandonable(transfer.read, lambda: progress(transfer.done, transfer.total))
    except HTTPError as error:
        if error.code in (400, 404, 410, 422):
            raise NotFound(f"{name} was not found in {service}.") from error
        problem = f"{service} answered with error {error.code}; try again later"
    except (OSError, HTTPException, ValueError) as error:
        reason = error.reason if isinstance(error, URLError) else error
        if isinstance(reason, SSLCertVerificationError):
            problem = (
                f"this computer does not trust the certificate of {service} "
                f"({getattr(reason, 'verify_message', reason)}). If your network inspects "
                "traffic, add its certificate to the system's store"
            )
        elif isinstance(reason, TimeoutError):
            problem = f"{service} timed out after {TIMEOUT_SECONDS:g} seconds; try again later"
        elif transfer.done:
            problem = f"the connection to {service} broke off; try again"
        else:
            problem = f"{service} cannot be reached; you may be offline"
    finally:
        transfer.abandoned = True
    raise FoldlensError(f"{name} could not be fetched: {problem}.")


class _Transfer:
    def __init__(self, url: str, name: str) -> None:
        self._url, self._name = url, name
        self.done = self.total = 0
        self.abandoned = False

    def read(self) -> bytes:
        blocks = []
        with self._open() as response:
            self.total = int(response.headers.get("Content-Length", 0))
            while not self.abandoned and (block := response.read1(_BLOCK_BYTES)):
                blocks.append(block)
                self.done += len(block)
                check_size(max(self.done, self.total), self._name)
        if self.done < self.total:
            raise ConnectionError("the response was cut short")
        return b"".join(blocks)

    def _open(self) -> Any:
        from ssl import PROTOCOL_TLS_CLIENT
        from urllib.error import HTTPError
        from urllib.request import Request, urlopen

        import truststore

        request = Request(self._url, headers={"User-Agent": f"Foldlens/{__version__}"})
        context = truststore.SSLContext(PROTOCOL_TLS_CLIENT)
        pauses = list(RETRY_SECONDS)
        while True:
            try:
                return urlopen(request, timeout=TIMEOUT_SECONDS, context=context)
            except HTTPError as error:
                error.close()
                asked = _seconds_from_now(error.headers.get("Retry-After", ""))
                is_busy = error.code == 429 or error.code >= 500
                if not is_busy or not pauses or asked > _LONGEST_WAIT:
                    raise
                time.sleep(max(asked, pauses.pop(0)))
                if self.abandoned:
                    raise


def _seconds_from_now(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    from email.utils import mktime_tz, parsedate_tz

    if retry_after.strip().isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else 0.0
