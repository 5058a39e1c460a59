import assert from "node:assert/strict";
import knex from "knex";
import { OWN, printVersion, ROUNDS, together, within } from "./support.js";

function connect(n) {
  const enter = `SET ROLE clerk_${n}; SET app.tenant = 'knex-${n}'`;
  return knex({
    client: "pg",
    connection: {},
    searchPath: [`shop_${n}`, "public"],
    pool: { afterCreate: (db, done) => db.query(enter, (error) => done(error, db)) },
  });
}

async function tenant(db, n, i) {
  const body = `note ${i}`;
  await db.transaction(async (outer) => {
    await outer("notes").insert({ body });
    const again = outer.transaction((inner) => inner("notes").insert({ body }));
    await assert.rejects(again, { code: "23505" });
  });
  const who = await db("whoami").where({ body }).pluck("who");
  assert.deepEqual(who, [`clerk_${n} shop_${n} knex-${n}`]);
}

async function read(db, i) {
  const ids = Array.from({ length: i + 1 }, (_, k) => k + 1);
  const written = db("books").whereRaw("author_id = authors.id");
  const results = await Promise.all([
    db("books").join("authors", "authors.id", "author_id").where({ country: "TR" }).count(),
    db("books").sum("price").groupBy("author_id").havingRaw("sum(price) > ?", 800),
    db("books").whereIn("id", ids).orderBy("id").pluck("id"),
    db("books").orderBy("id").offset(i).limit(2).pluck("id"),
    db("authors").whereNotExists(written).pluck("name"),
  ]);
  const wanted = [[{ count: "40" }], [{ sum: "855" }], ids, [i + 1, i + 2], ["Author 10"]];
  assert.deepEqual(results, wanted);
}

async function migrate(db) {
  const migration = {
    up: (db) => db.schema.createTable("tickets", (table) => table.increments()),
    down: (db) => db.schema.dropTable("tickets"),
  };
  const migrationSource = {
    getMigrations: async () => ["tickets"],
    getMigrationName: (name) => name,
    getMigration: async () => migration,
  };
  await db.migrate.latest({ migrationSource });
  assert.equal(await db.schema.hasTable("tickets"), true);
  await db.migrate.rollback({ migrationSource });
  assert.equal(await db.schema.hasTable("tickets"), false);
}

// knex calls pg_cancel_backend, on a second connection, with the pid that the first got at login.
// It reports a time-out whether or not that works, so see that the query's lock is gone.
async function timeOut(db) {
  const slow = db.raw("SELECT pg_advisory_xact_lock(1), pg_sleep(60)");
  await assert.rejects(slow.timeout(2000, { cancel: true }), { name: "KnexTimeoutError" });
  await within(10_000, "the end of the query", db.raw("SELECT pg_advisory_xact_lock(1)"));
}

printVersion("knex");
await together(async (n) => {
  const db = connect(n);
  for (let i = 0; i < ROUNDS; i++) {
    await tenant(db, n, i);
    await read(db, i);
  }
  await db.destroy();
});
const own = knex({ client: "pg", connection: { database: OWN } });
await migrate(own);
await timeOut(own);
await own.destroy();
console.log("done");
