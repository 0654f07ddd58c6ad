CREATE TABLE imports (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    club_id TEXT,
    started_by TEXT NOT NULL,
    ended BIGINT NOT NULL,
    -- When it was accepted, and its id.
    sort_key TEXT NOT NULL,
    document TEXT NOT NULL
);

CREATE INDEX imports_unfinished ON imports (sort_key) WHERE ended = 0;
CREATE INDEX imports_by_club ON imports (club_id, sort_key);
CREATE INDEX imports_by_starter ON imports (started_by, sort_key);
