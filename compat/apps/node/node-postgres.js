import assert from "node:assert/strict";
import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import copy from "pg-copy-streams";
import Cursor from "pg-cursor";
import { OWN, printVersion, ROUNDS, together, within } from "./support.js";

async function tenant(db, n) {
  await db.query(`SET ROLE clerk_${n}; SET search_path = shop_${n}, public`);
  await db.query("SELECT set_config('app.tenant', $1, false)", [`pg-${n}`]);
  for (let i = 0; i < ROUNDS; i++) {
    const values = [`note ${i}`];
    const insert = { name: "insert", text: "INSERT INTO notes (body) VALUES ($1)", values };
    await db.query("BEGIN");
    await db.query(insert);
    await db.query("SAVEPOINT again");
    await assert.rejects(db.query(insert), { code: "23505" });
    await db.query("ROLLBACK TO again; COMMIT");
    const text = "SELECT who FROM whoami WHERE body = $1";
    const { rows } = await db.query({ name: "who", text, values });
    assert.deepEqual(rows, [{ who: `clerk_${n} shop_${n} pg-${n}` }]);
  }
}

async function copyAndFetch(db) {
  await db.query("CREATE TEMP TABLE staging (n int)");
  await pipeline(["1\n".repeat(150)], db.query(copy.from("COPY staging FROM STDIN")));
  // This holds a portal open outside any transaction block.
  const cursor = db.query(new Cursor("TABLE staging"));
  assert.equal((await cursor.read(100)).length, 100);
  assert.equal((await cursor.read(100)).length, 50);
  await cursor.close();
  await db.query("DROP TABLE staging");
}

async function timeOutAndListen() {
  // The driver sends this setting in its startup packet.
  const own = new pg.Pool({ database: OWN, statement_timeout: 2000 });
  await assert.rejects(own.query("SELECT pg_sleep(30)"), { code: "57014" });

  const listener = await own.connect();
  await listener.query("LISTEN news");
  const received = once(listener, "notification");
  await own.query("NOTIFY news, 'hello'");
  const [{ payload }] = await within(10_000, "the notification", received);
  assert.equal(payload, "hello");
  listener.release();
  await own.end();
}

printVersion("pg");
const pool = new pg.Pool();
await together(async (n) => {
  const db = await pool.connect();
  await tenant(db, n);
  await copyAndFetch(db);
  db.release();
});
await pool.end();
await timeOutAndListen();
console.log("done");
