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

-- The bookings that were confirmed or cancelled.
CREATE TABLE games (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    -- On the club's wall clock, as `2027-07-06 18:00`. Null once the booking is cancelled.
    starts TEXT,
    document TEXT NOT NULL
);

CREATE INDEX games_by_start ON games (starts) WHERE starts IS NOT NULL;

-- The games whose players have been reminded.
CREATE TABLE reminders (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL
);

CREATE TABLE notices (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    member_id TEXT NOT NULL,
    booking_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    document TEXT NOT NULL
);

CREATE INDEX notices_by_member ON notices (member_id, sort_key);

CREATE TABLE letters (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    member_id TEXT NOT NULL,
    -- In milliseconds. Null once the letter is sent or dropped.
    due_at BIGINT
);

CREATE INDEX letters_by_due_time ON letters (due_at) WHERE due_at IS NOT NULL;
