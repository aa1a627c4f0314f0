import re
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from tests.daemon.crowds import assert_settled
from tests.store.formats import CURRENT, FIXTURES, load_job, unpack
from turkseq.jobfile.spec import QuizItem
from turkseq.questions.choice import one_choice
from turkseq.replay.world import World
from turkseq.store.binding import binding_of
from turkseq.store.jobs import job_named
from turkseq.store.loading import edit_for, load
from turkseq.store.store import Store
from turkseq.store.tasks import task_at
from turkseq.store.versions import versions_of
from turkseq.store.votes import load_votes

HOME = Path("home")
each_format = pytest.mark.parametrize("fixture", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)


def schema(path):
    with closing(sqlite3.connect(path)) as connection:
        rows = connection.execute("SELECT name, coalesce(sql, '') FROM sqlite_schema")
        return {name: re.sub("--.*", "", sql).split() for name, sql in rows}


def test_the_schema_has_not_changed_without_a_new_format():
    """A change takes a new migration; then save its fixture with `python -m tests.store.formats`."""
    unpack(CURRENT, HOME)
    with World(home=Path("fresh")):
        for name in ("state.db", "market.db"):
            assert schema(HOME / name) == schema(Path("fresh", name))


def in_place(fixture, _):
    unpack(fixture, HOME)


def from_a_backup(fixture, turkseq):
    unpack(fixture, Path("backup"))
    turkseq("restore", "backup", "--home", HOME)


@each_format
@pytest.mark.parametrize("bring", [in_place, from_a_backup])
def test_a_job_left_half_done_in_any_format_runs_to_its_end(turkseq, fixture, bring):
    bring(fixture, turkseq)
    with World(home=HOME) as world:
        world.clock.advance(3600)
        job = load_job(world)
        assert 0 < job.labels < 6
        assert binding_of(world.store) == {"marketplace": "local", "fees": "amazon"}
        world.run()
        assert world.job(job).labels == 6
        assert_settled(world, job)


@each_format
def test_a_job_in_any_format_can_be_edited_and_keeps_its_work(fixture):
    unpack(fixture, HOME)
    with World(home=HOME) as world:
        job = load_job(world)
        spec = msgspec.structs.replace(job.spec, instructions="Look twice.")
        load(world.store, spec, [], None, edit_for(world.store, spec, [], None), world.clock())
        world.run()
        assert (world.job(job).labels, world.store.value("SELECT count(*) FROM votes")) == (6, 6)
        assert_settled(world, job)


@pytest.mark.parametrize("name", ["state.db", "market.db"])
def test_a_newer_format_is_refused_and_left_as_it_is(turkseq, name):
    unpack(CURRENT, HOME)
    with closing(sqlite3.connect(HOME / name)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = (HOME / name).read_bytes()
    assert "newer turkseq" in turkseq("run", "--once", "--marketplace", "local", code=1).stderr
    assert (HOME / name).read_bytes() == before


def test_whatever_held_a_class_in_format_2_holds_the_same_answer_now():
    unpack(FIXTURES / "state-2-market-2", HOME)
    with closing(sqlite3.connect(HOME / "state.db")) as connection:
        connection.executescript(
            """UPDATE versions SET classes_now = '[null, 1]', spec = json_set(
                   spec, '$.answer_field', 'pet', '$.question', 'Is it a "cat" 🐈?',
                   '$.classes', json('["1", "[2]"]'),
                   '$.quiz', json('[{"fields": {"text": "Woof"}, "answer": "[2]", "feedback": "It barks"}]'));
               UPDATE jobs SET spec = (SELECT spec FROM versions);
               UPDATE tasks SET known = 1, known_by = 'audit' WHERE task = 2;
               INSERT INTO votes VALUES (1, 2, 2, 0, -1, 3.0);
               INSERT INTO audits VALUES (1, 1, '', 3, 0.1, 0);
               INSERT INTO audited VALUES (1, 0, 2, 0, 1, 1), (1, 1, 0, 1, NULL, 0);
               INSERT INTO entrants VALUES (1, 'A', '[null]', 0, 0, 0), (1, 'B', '[1]', 1, 1, 0);"""
        )
    with Store.open(HOME) as store:
        job = job_named(store, "pets")
        assert job.spec.questions == one_choice('Is it a "cat" 🐈?', ("1", "[2]"), "pet")
        assert job.spec.quiz == (QuizItem(fields={"text": "Woof"}, answer=(1,), feedback="It barks"),)
        (version,) = versions_of(store, job.id)
        assert (version.moves.apply((0,)), version.moves.apply((1,))) == (None, (1,))
        assert load_votes(store, job).labels.tolist() == [[1], [0], [-1]]
        assert [task_at(store, job.id, task).item.known for task in range(3)] == [None, None, (1,)]

        def rows(sql):
            return store.tuples(sql).fetchall()

        assert rows("SELECT labels FROM answers ORDER BY id") == [("[1]",), ("[0]",)]
        assert rows("SELECT task, labels, answer, blind FROM audited") == [
            (2, "[0]", "[1]", 1),
            (0, "[1]", None, 0),
        ]
        assert rows("SELECT choices FROM entrants ORDER BY id") == [("[[-1]]",), ("[[1]]",)]
