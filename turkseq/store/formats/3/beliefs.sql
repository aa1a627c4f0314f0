-- Beliefs now cover every question. They are fitted again when next read.
DELETE FROM beliefs;
ALTER TABLE beliefs ADD COLUMN parts BLOB NOT NULL DEFAULT x'';  -- what each model adds, as MessagePack
ALTER TABLE beliefs ADD COLUMN shape TEXT NOT NULL DEFAULT '';
ALTER TABLE beliefs ADD COLUMN fitted_at REAL NOT NULL DEFAULT 0;
