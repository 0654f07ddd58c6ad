CREATE TABLE content (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    club_id TEXT NOT NULL,
    -- Null once the item is removed.
    kind TEXT,
    sort_key TEXT,
    -- The ids of its tags.
    tags TEXT,
    document TEXT NOT NULL
);

CREATE INDEX content_in_order ON content (club_id, kind, sort_key);
