CREATE TABLE clubs (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    parent_id TEXT,
    -- The ids of the clubs above, and its own.
    lineage TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    document TEXT NOT NULL
);

CREATE INDEX clubs_by_name ON clubs (sort_key);

CREATE TABLE members (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    club_id TEXT,
    state TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    searchable TEXT NOT NULL,
    -- Set only for a member who has a password.
    login_email TEXT,
    since BIGINT NOT NULL,
    document TEXT NOT NULL
);

-- A search by name reads only the rows that it finds. With `searchable` too, an entry could be
-- longer than PostgreSQL allows.
CREATE INDEX members_by_name ON members (club_id, sort_key, state);
-- Nearly all are active, and the index above finds those.
CREATE INDEX members_by_state ON members (club_id, state, sort_key) WHERE state != 'ACTIVE';
CREATE INDEX members_by_login ON members (login_email, since) WHERE login_email IS NOT NULL;
