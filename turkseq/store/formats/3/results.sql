-- A JSON object: by a question's name, how many of the population's items had a label for it.
ALTER TABLE audits ADD COLUMN by_question TEXT NOT NULL DEFAULT '{}';
