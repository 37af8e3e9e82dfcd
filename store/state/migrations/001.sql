CREATE TABLE projects (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  git_dir TEXT AS (body ->> 'gitDir') STORED NOT NULL UNIQUE,
  body    TEXT NOT NULL
) STRICT;

CREATE TABLE events (
  seq     INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL REFERENCES projects (id),
  type    TEXT NOT NULL,
  subject TEXT NOT NULL,
  summary TEXT NOT NULL,
  at      INTEGER NOT NULL
) STRICT;
CREATE INDEX events_by_project ON events (project, seq);
CREATE TRIGGER events_never_change BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
CREATE TRIGGER events_never_go BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE TABLE replies (
  project TEXT NOT NULL REFERENCES projects (id),
  key     TEXT NOT NULL,
  digest  TEXT NOT NULL,
  result  BLOB NOT NULL,
  PRIMARY KEY (project, key)
) STRICT;

CREATE TABLE capsules (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  body    TEXT NOT NULL
) STRICT;
CREATE TRIGGER capsules_never_change BEFORE UPDATE ON capsules BEGIN SELECT RAISE(ABORT, 'capsules are immutable'); END;
