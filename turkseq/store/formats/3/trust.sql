-- Items that were left to the models, and that a person was asked to check. See store/spot_checks.py.
CREATE TABLE spot_checks (
    job INTEGER NOT NULL REFERENCES jobs,
    task INTEGER NOT NULL,
    labels TEXT NOT NULL,
    by_model TEXT NOT NULL,
    share REAL NOT NULL,
    n_tasks INTEGER NOT NULL,
    UNIQUE (job, task)
) STRICT;

-- What the text learner was last trained on. See store/training.py.
CREATE TABLE trainings (
    job INTEGER PRIMARY KEY REFERENCES jobs,
    basis TEXT NOT NULL,
    lessons INTEGER NOT NULL,
    trouble TEXT
) STRICT;
