-- What each model says of a block of 256 tasks. The columns are explained in store/predictions.py.
CREATE TABLE predictions (
    job INTEGER NOT NULL REFERENCES jobs,
    task INTEGER NOT NULL,
    question INTEGER NOT NULL,
    model TEXT NOT NULL,
    revision INTEGER NOT NULL,
    n_tasks INTEGER NOT NULL,
    tasks TEXT NOT NULL,
    numbers TEXT NOT NULL,
    UNIQUE (job, task, question, model)
) STRICT;
CREATE INDEX predictions_by_revision ON predictions (job, revision);
CREATE INDEX predictions_by_model ON predictions (job, model, question, n_tasks, task);

INSERT INTO predictions
SELECT job, task / 256 * 256, 0, 'classifier', 0, count(*), json_group_array(task),
    '[' || group_concat(trim(prior, '[]')) || ']'
FROM tasks WHERE prior IS NOT NULL GROUP BY job, task / 256;
ALTER TABLE tasks DROP COLUMN prior;
