import psycopg
from psycopg_pool import ConnectionPool

from support import OWN, ROUNDS, WORKERS, expect, together


def value(db, sql, *parameters):
    return db.execute(sql, parameters or None).fetchone()[0]


def tenant(db, n):
    """The driver prepares on the server after five runs."""
    expect("fresh state", value(db, "TABLE session_state"), "compat public")
    db.execute(f"SET ROLE clerk_{n}; SET search_path = shop_{n}, public")
    db.execute("SELECT set_config('app.tenant', %s, false)", [f"psycopg-{n}"])
    db.commit()
    for i in range(ROUNDS):
        db.execute("INSERT INTO notes (body) VALUES (%s)", [f"note {i}"])
        db.commit()
        who = value(db, "SELECT who FROM whoami WHERE body = %s", f"note {i}")
        expect("identity", who, f"clerk_{n} shop_{n} psycopg-{n}")
        db.commit()


def transaction(db):
    with db.transaction():
        # This runs as a pipeline.
        rows = [[f"batch {i}"] for i in range(100)]
        db.cursor().executemany("INSERT INTO notes (body) VALUES (%s)", rows)
        with db.transaction(force_rollback=True):
            db.execute("SET app.tenant = 'undone'")
    expect("notes", value(db, "SELECT count(*) FROM notes"), ROUNDS + 100)
    db.commit()


def copy_and_fetch(db):
    db.execute("CREATE TEMP TABLE staging (n int)")
    db.commit()
    with db.cursor().copy("COPY staging FROM STDIN") as copy:
        for i in range(1000):
            copy.write_row([i])
    with db.cursor("held", withhold=True) as cursor:
        cursor.execute("SELECT n FROM staging ORDER BY n")
        db.commit()
        expect("held cursor", [n for (n,) in cursor], list(range(1000)))


def reset(db):
    db.autocommit = True
    db.execute("DISCARD ALL")
    db.autocommit = False


def work(pool, n):
    with pool.connection() as db:
        tenant(db, n)
        transaction(db)
        copy_and_fetch(db)
    with pool.connection() as db:
        expect("state after reset", value(db, "TABLE session_state"), "compat public")
        expect("temp table", value(db, "SELECT to_regclass('staging')"), None)


def lock_and_listen(one, other):
    one.execute("SELECT pg_advisory_lock(1)")
    expect("second lock", value(other, "SELECT pg_try_advisory_lock(1)"), False)
    expect("unlock", value(one, "SELECT pg_advisory_unlock(1)"), True)

    one.execute("LISTEN news")
    with other.transaction(force_rollback=True):
        other.execute("NOTIFY news, 'undone'")
    other.execute("NOTIFY news, 'hello'")
    received = [n.payload for n in one.notifies(timeout=10, stop_after=1)]
    expect("notifications", received, ["hello"])


print("version:", psycopg.__version__, flush=True)
with ConnectionPool(min_size=WORKERS, reset=reset) as pool:
    together(lambda n: work(pool, n))
with (
    psycopg.connect(dbname=OWN, autocommit=True) as one,
    psycopg.connect(dbname=OWN, autocommit=True) as other,
):
    lock_and_listen(one, other)
print("done")
