CREATE TABLE directory_clubs (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    document TEXT NOT NULL
);

CREATE TABLE directory_members (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    club_id TEXT,
    document TEXT NOT NULL
);
