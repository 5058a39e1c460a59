package main

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/lib/pq"
)

// This driver alone insists on TLS by default.
const plain = "sslmode=disable "

func runPq() {
	printVersion("github.com/lib/pq")
	together(func(n int) {
		options := "options='-c role=clerk_%d -c search_path=shop_%[1]d,public -c app.tenant=pq-%[1]d'"
		db := must(sql.Open("postgres", plain+fmt.Sprintf(options, n)))
		pqTenant(db, n)
		pqCopy(db)
		check(db.Close())
	})
	db := must(sql.Open("postgres", plain+own))
	pqCancel(db)
	pqListen(db)
}

// A query with parameters takes two round trips, with the unnamed statement alive between them.
func pqTenant(db *sql.DB, n int) {
	insert := must(db.Prepare("INSERT INTO notes (body) VALUES ($1)"))
	for i := 0; i < rounds; i++ {
		body := fmt.Sprint("note ", i)
		must(insert.Exec(body))
		tx := must(db.Begin())
		must(tx.Exec("DELETE FROM notes WHERE body = $1", body))
		check(tx.Rollback())
		who := scan[string](db.QueryRow("SELECT who FROM whoami WHERE body = $1", body))
		expect("identity", who, fmt.Sprintf("clerk_%d shop_%[1]d pq-%[1]d", n))
	}
}

func pqCopy(db *sql.DB) {
	tx := must(db.Begin())
	must(tx.Exec("CREATE TEMP TABLE staging (n int) ON COMMIT DROP"))
	rows := must(tx.Prepare("COPY staging FROM STDIN"))
	for i := 0; i < 1000; i++ {
		must(rows.Exec(i))
	}
	must(rows.Exec())
	expect("copied", scan[int](tx.QueryRow("SELECT sum(n) FROM staging")), 499500)
	check(tx.Commit())
}

func pqCancel(db *sql.DB) {
	check(db.Ping())
	patience, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := db.ExecContext(patience, "SELECT pg_sleep(30)")
	failure, ok := err.(*pq.Error)
	expect(fmt.Sprint("cancelled by the server: ", err), ok && failure.Code == "57014", true)
}

func pqListen(db *sql.DB) {
	listener := pq.NewListener(plain+own, time.Second, time.Second, nil)
	check(listener.Listen("news"))
	must(db.Exec("NOTIFY news, 'hello'"))
	select {
	case notification := <-listener.Notify:
		expect("notification", notification.Extra, "hello")
	case <-time.After(10 * time.Second):
		panic("the notification did not come")
	}
}
