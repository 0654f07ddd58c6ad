CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    document TEXT NOT NULL
);

-- The id sorts a member's entries in the order of booking, and the moment sorts a club's by time.
CREATE TABLE entries (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    member_id TEXT NOT NULL,
    club_id TEXT NOT NULL,
    moment TEXT NOT NULL,
    amount BIGINT NOT NULL,
    document TEXT NOT NULL
);

CREATE INDEX entries_by_member ON entries (member_id, id);
CREATE INDEX entries_by_club ON entries (club_id, moment);

CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    club_id TEXT NOT NULL,
    state TEXT NOT NULL,
    moment TEXT NOT NULL,
    document TEXT NOT NULL
);

CREATE INDEX approvals_by_club ON approvals (club_id, state, moment);

-- For the list of a club's wallets.
CREATE INDEX directory_members_by_club ON directory_members (club_id, id);
