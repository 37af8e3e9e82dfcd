-- Format 2 left a job's kind to be inferred.
UPDATE jobs SET body = json_set(body, '$.kind', CASE
  WHEN body ->> 'workflow' IS NOT NULL THEN 'remote-step'
  WHEN body ->> 'stepId' IS NOT NULL THEN 'step'
  WHEN body ->> 'branch' IS NOT NULL THEN 'final-check'
  ELSE 'draft' END);

-- A run's landing and littered only repeated its phase, and its offers are now its targets.
UPDATE runs SET body = json_set(body, '$.targets', body -> 'offers') WHERE body -> 'offers' IS NOT NULL;
UPDATE runs SET body = json_remove(body, '$.landing', '$.littered', '$.offers');

-- A commit that was checked beside what setup had built from its base was called pristine. The final check must now run.
UPDATE runs SET body = json_remove(body, '$.pristine') WHERE body -> 'pristine' IS NOT NULL;

-- Doubts were only sentences. One kind decides something: work that was approved with it may be merged with it.
UPDATE runs SET body = json_set(body, '$.proof.level', coalesce(body ->> '$.proof.level', ''), '$.proof.details', json((
  SELECT json_group_array(json_object('message', value, 'kind', CASE
    WHEN value LIKE 'The check "%" exits with 0, although %' THEN 'hidden_failure'
    WHEN value LIKE 'The tests were changed in a way that matters%' THEN 'test_changed'
    WHEN value LIKE 'These tests %, and are now skipped%' THEN 'test_skipped'
    WHEN value LIKE 'The check "%" passed once, %' THEN 'test_fails'
    WHEN value LIKE 'The check "%" goes to %' THEN 'wrong_files'
    WHEN value LIKE 'Behaviour is meant to change%' THEN 'not_proven'
    WHEN value LIKE '% is no test, and now imports %' THEN 'runner_tampered'
    WHEN value LIKE '% no longer reports its tests%' OR value LIKE '% it ran no test.' THEN 'no_tests'
    ELSE 'test_gone' END))
  FROM json_each(coalesce(body -> '$.proof.doubts', body -> 'review'))
  WHERE body -> '$.proof.doubts' IS NOT NULL OR value LIKE 'The check "%" exits with 0, although %')))
WHERE body -> '$.proof.doubts' IS NOT NULL OR body ->> 'review' LIKE '% exits with 0, although %';

-- A reviewer's findings had no tests.
UPDATE runs SET body = json_set(body, '$.proof.findings', json((
  SELECT json_group_array(json_set(value, '$.id', 'F' || (key + 1), '$.state', 'unconfirmed'))
  FROM json_each(body -> '$.proof.findings'))))
WHERE body -> '$.proof.findings' IS NOT NULL;

-- A pull request has a record of its own, and is followed from now on unless its plan is merged.
CREATE TABLE pulls (
  seq       INTEGER PRIMARY KEY,
  id        TEXT AS (body ->> 'id') STORED NOT NULL UNIQUE,
  project   TEXT AS (body ->> 'projectId') STORED NOT NULL REFERENCES projects (id),
  plan      TEXT AS (body ->> 'planId') STORED NOT NULL,
  next_look TEXT AS (body ->> 'nextLook') STORED,
  format    INTEGER NOT NULL,
  body      TEXT NOT NULL
) STRICT;
CREATE INDEX pulls_followed ON pulls (next_look) WHERE next_look IS NOT NULL;
INSERT INTO pulls (format, body)
  SELECT 3, json_patch(json_remove(body -> 'pullRequest', '$.url'), json_object(
    'id', id, 'projectId', project, 'planId', body ->> 'planId',
    'request', json(iif(body ->> '$.pullRequest.url' IS NULL, NULL,
      json_object('number', 0, 'url', body ->> '$.pullRequest.url', 'state', 'open', 'head', ''))),
    'nextLook', iif(body ->> 'merged' IS NULL, strftime('%Y-%m-%dT%H:%M:%SZ', 'now'), NULL)))
  FROM branches WHERE body -> 'pullRequest' IS NOT NULL;
UPDATE branches SET body = json_remove(body, '$.pullRequest') WHERE body -> 'pullRequest' IS NOT NULL;
