CREATE TABLE tickets AS SELECT held AS locks FROM advisory_locks;
