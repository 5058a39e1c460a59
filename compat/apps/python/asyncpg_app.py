import asyncio
from contextlib import suppress

import asyncpg

from support import OWN, ROUNDS, WORKERS, expect


async def tenant(pool, n):
    """Every statement is prepared. The pool resets settings, but not the role."""
    for i in range(ROUNDS):
        async with pool.acquire() as db:
            state = await db.fetchval("TABLE session_state")
            expect("state after reset", state, "compat public")
            await db.execute(f"SET ROLE clerk_{n}; SET search_path = shop_{n}, public")
            await db.execute("SELECT set_config('app.tenant', $1, false)", f"asyncpg-{n}")
            async with db.transaction():
                await db.execute("INSERT INTO notes (body) VALUES ($1)", f"note {i}")
                with suppress(asyncpg.UniqueViolationError):
                    async with db.transaction():
                        await db.execute("INSERT INTO notes (body) VALUES ($1)", f"note {i}")
            who = await db.fetchval("SELECT who FROM whoami WHERE body = $1", f"note {i}")
            expect("identity", who, f"clerk_{n} shop_{n} asyncpg-{n}")
            await db.execute("RESET ROLE")


async def copy_and_fetch(pool):
    records = [(i,) for i in range(1000)]
    async with pool.acquire() as db:
        await db.execute("CREATE TEMP TABLE staging (n int)")
        await db.copy_records_to_table("staging", records=records)
        async with db.transaction():
            rows = [tuple(row) async for row in db.cursor("SELECT n FROM staging ORDER BY n")]
        expect("cursor", rows, records)
        await db.execute("DROP TABLE staging")
        # A type that it does not know makes the driver look in the catalog in mid-query.
        books = await db.fetchval("SELECT array_agg(books) FROM books WHERE id = $1", 7)
        expect("composite", books[0]["title"], "Book 7")


async def lock_cancel_and_listen(pool):
    async with pool.acquire() as db:
        await db.execute("SELECT pg_advisory_lock(1)")
        expect("locks", await pool.fetchval("TABLE advisory_locks"), 1)
    expect("locks after reset", await pool.fetchval("TABLE advisory_locks"), 0)

    async with pool.acquire() as db:
        with suppress(asyncio.TimeoutError):
            await db.execute("SELECT pg_sleep(600)", timeout=0.5)
        expect("after a cancel", await db.fetchval("SELECT 1"), 1)

        received = asyncio.Queue()
        await db.add_listener("news", lambda *event: received.put_nowait(event[-1]))
        await pool.execute("NOTIFY news, 'hello'")
        expect("notification", await asyncio.wait_for(received.get(), 10), "hello")


async def main():
    async with asyncpg.create_pool(min_size=WORKERS, max_size=WORKERS) as pool:
        await asyncio.gather(copy_and_fetch(pool), *(tenant(pool, n) for n in range(WORKERS)))
    async with asyncpg.create_pool(database=OWN, min_size=2, max_size=2) as pool:
        await lock_cancel_and_listen(pool)


print("version:", asyncpg.__version__, flush=True)
asyncio.run(main())
print("done")
