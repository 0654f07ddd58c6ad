-- One row for each request, and one more for each member who has taken a seat in it.
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    -- Null once the seat is given up.
    member_id TEXT,
    -- These two are null in a seat's row.
    club_id TEXT,
    due_at BIGINT,
    state TEXT NOT NULL,
    -- The date and times, then the request's id.
    sort_key TEXT NOT NULL,
    document TEXT NOT NULL
);

CREATE INDEX requests_by_member ON requests (member_id, sort_key, state);
CREATE INDEX requests_by_club ON requests (club_id, state, sort_key);
CREATE INDEX requests_by_deadline ON requests (due_at) WHERE due_at IS NOT NULL;

-- The copies of what the court service publishes.
CREATE TABLE request_rules (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    document TEXT NOT NULL
);

-- One row for each player of a confirmed booking.
CREATE TABLE request_games (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    -- Null once the booking is cancelled.
    member_id TEXT,
    day TEXT NOT NULL,
    document TEXT NOT NULL
);

CREATE INDEX request_games_by_member ON request_games (member_id, day);
