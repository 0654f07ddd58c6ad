CREATE TABLE bookings (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    club_id TEXT NOT NULL,
    state TEXT NOT NULL,
    date TEXT NOT NULL,
    start_time TEXT NOT NULL,
    end_time TEXT NOT NULL,
    -- Date, start time and id.
    sort_key TEXT NOT NULL,
    -- Milliseconds since 1970, while the booking is pending.
    due_at BIGINT,
    document TEXT NOT NULL
);

CREATE INDEX bookings_by_club ON bookings (club_id, sort_key);
CREATE INDEX bookings_by_state ON bookings (club_id, state, sort_key);
-- Counting by time of day needs only this.
CREATE INDEX bookings_live ON bookings (club_id, date, sort_key, start_time, end_time, state)
    WHERE state IN ('PENDING', 'CONFIRMED');
CREATE INDEX bookings_by_court ON bookings (club_id, (json(document) ->> 'courtId'), sort_key)
    WHERE state IN ('PENDING', 'CONFIRMED');
CREATE INDEX bookings_due ON bookings (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE booking_players (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    member_id TEXT NOT NULL,
    booking_id TEXT NOT NULL,
    sort_key TEXT NOT NULL
);

CREATE INDEX booking_players_by_member ON booking_players (member_id, sort_key);

CREATE TABLE waiting_entries (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    club_id TEXT NOT NULL,
    owner TEXT NOT NULL,
    state TEXT NOT NULL,
    date TEXT NOT NULL,
    end_time TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    document TEXT NOT NULL
);

CREATE INDEX waiting_entries_by_owner ON waiting_entries (owner, sort_key) WHERE state = 'WAITING';
CREATE INDEX waiting_entries_by_club ON waiting_entries (club_id, date) WHERE state = 'WAITING';
