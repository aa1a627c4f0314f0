"""Brings a stored HIT in line with what the marketplace says of it."""

from turkseq.mturk.gateway import RemoteHit
from turkseq.store.hits import Hit


def observe(hit: Hit, remote: RemoteHit | None, now: float) -> None:
    """This can only keep or raise the HIT's reservation, unless the HIT no longer exists."""
    if remote is None or remote.status == "Disposed":
        hit.state = "gone"
        hit.clear_intent()
        return
    # A HIT that was revived since we last looked has another expiry, even if it has closed again.
    untouched = remote.slots == hit.slots and abs(remote.expires_at - hit.expires_at) < 1
    hit.hit_id = remote.hit_id
    hit.slots = remote.slots
    hit.expires_at = remote.expires_at
    hit.parked = remote.status == "Reviewing"
    if not remote.closed:
        hit.seen_closed_at = None
        if hit.state != "closing" or remote.status == "Assignable" or not untouched:
            hit.state = "open"
    elif hit.state != "resting" or not untouched:
        if hit.seen_closed_at is None or hit.seen_closed_at > now or not untouched:
            hit.seen_closed_at = now
        hit.state = "closing"
