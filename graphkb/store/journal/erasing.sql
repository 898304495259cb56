-- The statements of erasing.py, which fills in what stands between braces.

-- name: no_statistics
ALTER TABLE graphkb_commits ALTER details SET STATISTICS 0;
ALTER TABLE graphkb_changes ALTER data SET STATISTICS 0

-- name: size
SELECT pg_total_relation_size('graphkb_changes') + pg_total_relation_size('graphkb_commits')

-- name: this_transaction
SELECT pg_current_xact_id()::xid::text

-- name: other_owner
SELECT relowner::regrole::text FROM pg_class
WHERE oid IN ('graphkb_commits'::regclass, 'graphkb_changes'::regclass) AND NOT pg_has_role(relowner, 'USAGE')

-- name: has_samples
SELECT 1 FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
JOIN pg_stats ON (schemaname, tablename) = (nspname, relname)
WHERE pg_class.oid IN ('graphkb_commits'::regclass, 'graphkb_changes'::regclass) AND attname IN ('data', 'details')

-- name: drop_samples
-- Giving a column its own type again deletes its statistics. A comment notes when, until their file is written anew.
ALTER TABLE graphkb_commits ALTER details TYPE bytea;
ALTER TABLE graphkb_changes ALTER data TYPE bytea;
DO $$ BEGIN
    EXECUTE format('COMMENT ON COLUMN graphkb_changes.data IS %L',
                   'graphkb purge dropped statistics in transaction ' || pg_current_xact_id()::xid);
END $$

-- name: samples_dropped_in
SELECT substring(description FROM '^graphkb purge dropped statistics in transaction ([0-9]+)$')
FROM pg_description WHERE objoid = 'graphkb_changes'::regclass AND classoid = 'pg_class'::regclass

-- name: is_clean
-- Writing a table anew changes its row in pg_class, and records there how old the rows were that it could leave out.
SELECT age(xmin) < age('{since}'::xid) AND age(relfrozenxid) < age('{since}'::xid)
FROM pg_class WHERE oid = '{table}'::regclass

-- name: session
-- An expression that describes a row of pg_stat_activity.
format('process %s (%s) of %s in database %s', pid, coalesce(nullif(application_name, ''), 'unnamed'),
       usename, coalesce(datname, 'any'))

-- name: old_views
-- A transaction that has written holds back every database. One that has only read holds back its own.
SELECT 'the open transaction or standby of ' || {session} FROM pg_stat_activity
WHERE pid <> pg_backend_pid() AND usename IS NOT NULL AND (age(backend_xid) >= age('{since}'::xid)
    OR age(backend_xmin) >= age('{since}'::xid) AND coalesce(datname = current_database(), true))
UNION ALL
SELECT format('the prepared transaction %L', gid) FROM pg_prepared_xacts
WHERE age(transaction) >= age('{since}'::xid)
UNION ALL
SELECT format('the replication slot %s', slot_name) FROM pg_replication_slots
WHERE age(xmin) >= age('{since}'::xid) OR {catalog} AND age(catalog_xmin) >= age('{since}'::xid)

-- name: idle_slots
-- These keep the write-ahead log for as long as they exist, and the text can be read from it.
SELECT format('the unused replication slot %s', slot_name) FROM pg_replication_slots
WHERE NOT active AND restart_lsn IS NOT NULL AND coalesce(database = current_database(), true)

-- name: lockers
SELECT DISTINCT 'a lock of ' || {session} FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE granted AND relation IN {tables} AND datname = current_database() AND pid <> pg_backend_pid()
