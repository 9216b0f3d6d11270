-- The archive's tables, in SQLite's types. Part of the stored format.
-- A session's key is a hash of its id. Text is UTF-8 in a BLOB, and times are Unix seconds.

-- One row. The version rises with every write.
CREATE TABLE archive (format INTEGER NOT NULL, version INTEGER NOT NULL);

-- What lists filter, order and count by. They scan it whole, so it must stay narrow.
CREATE TABLE sessions (
  key INTEGER PRIMARY KEY,
  parent INTEGER,
  revision INTEGER NOT NULL,
  origin BLOB NOT NULL,
  arrived REAL NOT NULL,
  bytes INTEGER NOT NULL,
  id BLOB NOT NULL,
  state BLOB NOT NULL,
  verdict BLOB NOT NULL,
  redness BLOB NOT NULL,
  agent BLOB,
  project BLOB,
  model BLOB,
  branch BLOB,
  started REAL NOT NULL,
  active REAL NOT NULL,
  urgency INTEGER NOT NULL,
  actions INTEGER NOT NULL,
  red INTEGER NOT NULL
);
CREATE INDEX sessions_by_activity ON sessions (active, id);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;

-- The session's row as JSON, then its other rows and the fold's entries, each compressed.
CREATE TABLE snapshots (
  key INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  session BLOB NOT NULL,
  other_rows BLOB NOT NULL,
  entries BLOB NOT NULL
);

-- What a search scans: case-folded and compressed, with the text of files that were read apart.
CREATE TABLE texts (key INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, text BLOB NOT NULL, reads BLOB NOT NULL);

-- What a list's q looks through: the session's names, then its commands and paths.
CREATE TABLE terms (key INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, words BLOB NOT NULL, lines BLOB NOT NULL);

CREATE TABLE labels (key INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE, label BLOB NOT NULL);
CREATE INDEX labels_by_key ON labels (key);
CREATE INDEX labels_by_label ON labels (label, key);

-- The files that a session changed. The name is a hash of the path's last part.
CREATE TABLE files (key INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE, name INTEGER NOT NULL, path BLOB NOT NULL);
CREATE INDEX files_by_key ON files (key);
CREATE INDEX files_by_name ON files (name);

CREATE TABLE red_actions (
  key INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  time REAL NOT NULL,
  position INTEGER NOT NULL,
  words BLOB NOT NULL,
  action BLOB NOT NULL
);
CREATE INDEX red_actions_by_key ON red_actions (key);
CREATE INDEX red_actions_by_time ON red_actions (time, position, key);

-- Sessions that were deleted or removed by retention. What had arrived by that time cannot bring them back.
CREATE TABLE removals (key INTEGER PRIMARY KEY, time REAL NOT NULL);

-- A session's tokens, cost and turns, by quarter of an hour and by model. Tokens are REAL, so no sum overflows.
CREATE TABLE uses (
  key INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  time REAL NOT NULL,
  model BLOB NOT NULL,
  usd REAL,
  unpriced INTEGER NOT NULL,
  turns INTEGER NOT NULL,
  failing INTEGER NOT NULL,
  unchecked INTEGER NOT NULL,
  input REAL NOT NULL,
  cached REAL NOT NULL,
  output REAL NOT NULL,
  cache_write REAL NOT NULL,
  cache_write_1h REAL NOT NULL
);
CREATE INDEX uses_by_key ON uses (key);

CREATE TABLE commands (
  key INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  name BLOB NOT NULL,
  runs INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  seconds REAL NOT NULL,
  longest REAL NOT NULL
);
CREATE INDEX commands_by_key ON commands (key);
