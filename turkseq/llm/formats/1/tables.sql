-- The columns are explained in llm/journal.py.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    job TEXT NOT NULL,
    model TEXT NOT NULL,
    basis TEXT NOT NULL,
    item TEXT NOT NULL,
    correction TEXT NOT NULL,
    spell TEXT NOT NULL,
    sent_at REAL NOT NULL,
    outcome TEXT NOT NULL,
    cost INTEGER NOT NULL,
    answer TEXT,
    receipt INTEGER
) STRICT;
CREATE INDEX calls_by_item ON calls (job, item);
CREATE UNIQUE INDEX calls_by_receipt ON calls (job, receipt);
