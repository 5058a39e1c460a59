package main

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

var ctx = context.Background()

func runPgx() {
	printVersion("github.com/jackc/pgx/v5")
	pool := must(pgxpool.New(ctx, ""))
	together(func(n int) {
		db := must(pool.Acquire(ctx))
		pgxTenant(db.Conn(), n)
		pgxCopy(db.Conn())
		db.Release()
	})
	pool.Close()
	pgxListen()
}

// Every statement with parameters is prepared, under a name that is the same on all connections.
func pgxTenant(db *pgx.Conn, n int) {
	must(db.Exec(ctx, fmt.Sprintf("SET ROLE clerk_%d; SET search_path = shop_%[1]d, public", n)))
	must(db.Exec(ctx, "SELECT set_config('app.tenant', $1, false)", fmt.Sprint("pgx-", n)))
	for i := 0; i < rounds; i++ {
		body := fmt.Sprint("note ", i)
		tx := must(db.Begin(ctx))
		must(tx.Exec(ctx, "INSERT INTO notes (body) VALUES ($1)", body))
		savepoint := must(tx.Begin(ctx))
		must(savepoint.Exec(ctx, "DELETE FROM notes"))
		check(savepoint.Rollback(ctx))
		check(tx.Commit(ctx))

		var batch pgx.Batch
		batch.Queue("SELECT who FROM whoami WHERE body = $1", body)
		batch.Queue("SELECT count(*) FROM notes")
		results := db.SendBatch(ctx, &batch)
		identity := fmt.Sprintf("clerk_%d shop_%[1]d pgx-%[1]d", n)
		expect("identity", scan[string](results.QueryRow()), identity)
		expect("notes", scan[int](results.QueryRow()), i+1)
		check(results.Close())
	}
}

func pgxCopy(db *pgx.Conn) {
	must(db.Exec(ctx, "CREATE TEMP TABLE staging (n int)"))
	rows := pgx.CopyFromSlice(1000, func(i int) ([]any, error) { return []any{i}, nil })
	must(db.CopyFrom(ctx, pgx.Identifier{"staging"}, []string{"n"}, rows))
	expect("copied", scan[int](db.QueryRow(ctx, "SELECT sum(n) FROM staging")), 499500)
	must(db.Exec(ctx, "DROP TABLE staging"))
}

func pgxListen() {
	listener, sender := must(pgx.Connect(ctx, own)), must(pgx.Connect(ctx, own))
	must(listener.Exec(ctx, "LISTEN news"))
	must(sender.Exec(ctx, "SELECT pg_notify('news', n::text) FROM generate_series(0, $1) n", rounds))
	patience, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for i := 0; i <= rounds; i++ {
		expect("notification", must(listener.WaitForNotification(patience)).Payload, fmt.Sprint(i))
	}
}
