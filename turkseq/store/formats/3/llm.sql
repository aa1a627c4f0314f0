-- The columns are explained in store/model_accounts.py.
CREATE TABLE model_accounts (
    job INTEGER NOT NULL REFERENCES jobs,
    name TEXT NOT NULL,
    calls INTEGER NOT NULL,
    answers INTEGER NOT NULL,
    paid INTEGER NOT NULL,
    written_off INTEGER NOT NULL,
    reserved INTEGER NOT NULL CHECK (reserved >= 0),
    last_receipt INTEGER NOT NULL,
    trouble TEXT,
    health TEXT,
    PRIMARY KEY (job, name)
) STRICT;
