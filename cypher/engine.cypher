// Transactions and settings.

// name: begin
BEGIN TRANSACTION;

// name: begin_read_only
BEGIN TRANSACTION READ ONLY;

// name: commit
COMMIT;

// name: checkpoint
CHECKPOINT;

// name: no_checkpoint_on_close
CALL force_checkpoint_on_close = false;
