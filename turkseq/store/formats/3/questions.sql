-- A job has a list of questions, and an answer has a label for each: a JSON array, with -1 where it has none.
UPDATE versions SET spec = json_set(
    json_remove(spec, '$.question', '$.classes', '$.answer_field'),
    '$.questions', json_array(json_object(
        'kind', 'choice',
        'name', json_extract(spec, '$.answer_field'),
        'ask', json_extract(spec, '$.question'),
        'classes', json(json_extract(spec, '$.classes'))
    )),
    '$.quiz', json((
        SELECT json_group_array(json_set(item.value, '$.answer', json_array((
            SELECT key FROM json_each(spec, '$.classes') WHERE atom = json_extract(item.value, '$.answer')
        ))))
        FROM json_each(spec, '$.quiz') AS item
    ))
), classes_now = json_array(json_array(0, json(classes_now)));
ALTER TABLE versions RENAME COLUMN classes_now TO moves;
UPDATE jobs SET spec = (SELECT spec FROM versions WHERE job = jobs.id AND number = jobs.version);

ALTER TABLE votes RENAME TO old_votes;
-- The first answer of each worker to each task, bought or imported, in order of arrival.
CREATE TABLE votes (
    job INTEGER NOT NULL,
    position INTEGER NOT NULL,  -- counts from 0 within the job
    task INTEGER NOT NULL,
    worker INTEGER NOT NULL,
    labels TEXT,  -- NULL for an unusable answer
    seconds REAL,
    PRIMARY KEY (job, position),
    UNIQUE (job, task, worker)
) STRICT, WITHOUT ROWID;
INSERT INTO votes SELECT job, position, task, worker, iif(label < 0, NULL, json_array(label)), seconds FROM old_votes;
DROP TABLE old_votes;

ALTER TABLE answers ADD COLUMN labels TEXT;
UPDATE answers SET labels = json_array(label) WHERE label IS NOT NULL;
ALTER TABLE answers DROP COLUMN label;

DROP INDEX tasks_known;
ALTER TABLE tasks RENAME COLUMN known TO old_known;
ALTER TABLE tasks ADD COLUMN known TEXT;
UPDATE tasks SET known = json_array(old_known) WHERE old_known IS NOT NULL;
ALTER TABLE tasks DROP COLUMN old_known;
CREATE INDEX tasks_known ON tasks (job) WHERE known IS NOT NULL;

ALTER TABLE audited RENAME TO old_audited;
CREATE TABLE audited (
    audit INTEGER NOT NULL REFERENCES audits,
    position INTEGER NOT NULL,
    task INTEGER NOT NULL,
    labels TEXT NOT NULL,  -- the job's, when the task was drawn
    answer TEXT,  -- the expert's, from the audit's own sheets
    blind INTEGER NOT NULL DEFAULT 0,  -- it came on a sheet that is known to hide the crowd's
    PRIMARY KEY (audit, position)
) STRICT;
INSERT INTO audited
SELECT audit, position, task, json_array(label), iif(answer IS NULL, NULL, json_array(answer)), blind FROM old_audited;
DROP TABLE old_audited;

UPDATE entrants SET choices = (
    SELECT json_group_array(json_array(coalesce(atom, -1))) FROM json_each(choices)
) WHERE choices IS NOT NULL;
