"""A pass lets a sandboxed frame, which has no cookie, act on one worker's hold on one assignment."""

import hmac

from turkseq.market.errors import Refusal


class Passes:
    def __init__(self, secret: str) -> None:
        self._key = f"frame pass {secret}".encode()

    def issue(self, worker: str, assignment: str) -> str:
        signature = hmac.digest(self._key, f"{worker}-{assignment}".encode(), "sha256").hex()[:32]
        return f"{worker}-{assignment}-{signature}"

    def read(self, text: str) -> tuple[str, str]:
        """The worker and the assignment."""
        worker, _, rest = text.partition("-")
        assignment = rest.partition("-")[0]
        if not hmac.compare_digest(text.encode(), self.issue(worker, assignment).encode()):
            raise Refusal("BadPass", "This address was not given out by this site.")
        return worker, assignment
