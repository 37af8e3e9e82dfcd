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

CREATE TABLE features (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  body    TEXT NOT NULL
) STRICT;

CREATE TABLE issues (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  body    TEXT NOT NULL
) STRICT;

CREATE TABLE notes (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  body    TEXT NOT NULL
) STRICT;

CREATE TABLE dismissals (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  body    TEXT NOT NULL
) STRICT;

CREATE TABLE requests (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  status  TEXT AS (body ->> 'status') STORED,
  source  TEXT AS (body ->> 'sourceId') STORED,
  feature TEXT AS (body ->> 'featureId') STORED,
  branch  TEXT AS (body ->> 'branch') STORED,
  earlier TEXT AS (body ->> 'supersedes') STORED,
  body    TEXT NOT NULL
) STRICT;
CREATE INDEX requests_by_status ON requests (status, project);
CREATE INDEX requests_by_feature ON requests (feature);
CREATE UNIQUE INDEX one_proposal_for_a_source ON requests (source) WHERE status = 'proposed';

CREATE TABLE nodes (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  plan    TEXT AS (body ->> 'planId') STORED,
  status  TEXT AS (body ->> 'status') STORED,
  body    TEXT NOT NULL
) STRICT;
CREATE INDEX nodes_by_project ON nodes (project);
CREATE INDEX nodes_by_plan ON nodes (plan, status);

CREATE TABLE autoruns (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  body    TEXT NOT NULL
) STRICT;

CREATE TABLE runs (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  step    TEXT AS (body ->> 'stepId') STORED,
  plan    TEXT AS (body ->> 'planId') STORED,
  active  INTEGER AS (body ->> 'endedAt' IS NULL) STORED,
  body    TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_step ON runs (step);
CREATE INDEX runs_by_plan ON runs (plan);
CREATE UNIQUE INDEX one_active_run_for_a_step ON runs (step) WHERE active;

CREATE TABLE jobs (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  step    TEXT AS (body ->> 'stepId') STORED UNIQUE,
  body    TEXT NOT NULL
) STRICT;

CREATE TABLE evidence (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  step    TEXT AS (body ->> 'stepId') STORED,
  body    TEXT NOT NULL
) STRICT;
CREATE INDEX evidence_by_step ON evidence (step);

CREATE TABLE questions (
  seq     INTEGER PRIMARY KEY,
  id      TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  answer  TEXT AS (body ->> 'answer') STORED,
  body    TEXT NOT NULL
) STRICT;
CREATE INDEX questions_by_answer ON questions (answer);

CREATE TABLE holds (
  seq  INTEGER PRIMARY KEY,
  id   TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  body TEXT NOT NULL
) STRICT;

CREATE TABLE passes (
  seq  INTEGER PRIMARY KEY,
  id   TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  body TEXT NOT NULL
) STRICT;
