-- The statements of postgres_log.py, which fills in what stands between braces.

-- name: schema
CREATE TABLE graphkb_journal AS SELECT {format} AS format;
CREATE TABLE graphkb_commits (position bigint PRIMARY KEY, stamp text NOT NULL, details bytea NOT NULL);
CREATE TABLE graphkb_changes (position bigint PRIMARY KEY, id text NOT NULL, checksum bigint NOT NULL,
                              data bytea NOT NULL)

-- name: exists
-- Not to_regclass, whose cache may not know yet of a table that another server has just made.
SELECT 1 FROM pg_class WHERE relname = 'graphkb_journal' AND pg_table_is_visible(oid)

-- name: head
SELECT format, position, stamp FROM graphkb_journal
LEFT JOIN (SELECT position, stamp FROM graphkb_commits ORDER BY position DESC LIMIT 1) AS head ON true

-- name: records_from
-- The commit at a position, and all that follows it. A commit comes on the row of its last change.
SELECT position, NULL, NULL::bigint, NULL::bytea, stamp, details FROM graphkb_commits WHERE position = %(at)s
UNION ALL
SELECT position, id, checksum, data, stamp, details
FROM (SELECT * FROM graphkb_changes WHERE position > %(at)s) AS changes
FULL JOIN (SELECT * FROM graphkb_commits WHERE position > %(at)s) AS commits USING (position)
ORDER BY position

-- name: lock
BEGIN;
SET LOCAL idle_in_transaction_session_timeout = {stall};
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
SELECT pg_advisory_xact_lock({application}, {key});
{then}
