"""A job's versions. An answer is read by the one under which its HIT was offered."""

from typing import NamedTuple

import msgspec

from turkseq.jobfile.changes import OFFERED_KEYS
from turkseq.jobfile.spec import JobSpec
from turkseq.questions.moves import Move, Moves
from turkseq.store.jobs import Job, decode_spec, digest
from turkseq.store.store import Store, as_json

_MOVES = msgspec.json.Decoder(tuple[Move, ...])


class Version(NamedTuple):
    number: int
    spec: JobSpec
    terms: str  # the same for versions that look and pay the same; empty for those that format 1 stored
    moves: Moves  # from its questions to the job's


def versions_of(store: Store, job: int) -> list[Version]:
    """Newest first."""
    sql = "SELECT number, spec, terms, moves FROM versions WHERE job = ? ORDER BY number DESC"
    rows = store.tuples(sql, [job]).fetchall()
    return [
        Version(
            number, decode_spec(spec), terms, Moves(_MOVES.decode(moves), decode_spec(rows[0][1]).questions)
        )
        for number, spec, terms, moves in rows
    ]


def terms_of(spec: JobSpec) -> str:
    return digest(*(getattr(spec, key) for key in OFFERED_KEYS))[:8]


def append_version(store: Store, job: Job, spec: JobSpec, moves: Moves, now: float) -> None:
    """Make `spec` the job's. `moves` leads from its present questions to those."""
    earlier = versions_of(store, job.id)
    for version in earlier:
        sql = "UPDATE versions SET moves = ? WHERE job = ? AND number = ?"
        store.execute(sql, [as_json(version.moves.then(moves).each), job.id, version.number])
    looks_the_same = earlier and terms_of(spec) == terms_of(job.spec)
    row = {
        "job": job.id,
        "number": len(earlier) + 1,
        "name": spec.name,
        "spec": msgspec.json.encode(spec).decode(),
        "terms": job.terms if looks_the_same else terms_of(spec),
        "moves": as_json(Moves.none(spec.questions).each),
        "tag": job.tag,
        "now": now,
    }
    store.execute("INSERT INTO versions VALUES (:job, :number, :spec, :terms, :moves, :now)", row)
    store.execute(
        """UPDATE jobs SET name = :name, spec = :spec, version = :number, terms = :terms, tag = :tag,
               revision = revision + 1 WHERE id = :job""",
        row,
    )
