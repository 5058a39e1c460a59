import assert from "node:assert/strict";
import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import { OWN, printVersion, ROUNDS, together, within } from "./support.js";

// Every statement is prepared, and those that are issued together go in one pipeline.
async function tenant(sql, n) {
  for (let i = 0; i < ROUNDS; i++) {
    const body = `note ${i}`;
    await sql.begin(async (sql) => {
      await sql`INSERT INTO notes (body) VALUES (${body})`;
      const again = sql.savepoint((sql) => sql`INSERT INTO notes (body) VALUES (${body})`);
      await assert.rejects(again, { code: "23505" });
    });
    const [[{ who }], [{ count }]] = await Promise.all([
      sql`SELECT who FROM whoami WHERE body = ${body}`,
      sql`SELECT count(*)::int FROM notes`,
    ]);
    assert.equal(who, `clerk_${n} shop_${n} postgres-js-${n}`);
    assert.equal(count, i + 1);
  }
}

async function copyAndFetch(sql) {
  await sql`CREATE TEMP TABLE staging (n int)`;
  await pipeline(["1\n".repeat(150)], await sql`COPY staging FROM STDIN`.writable());
  const sizes = [];
  for await (const rows of sql`TABLE staging`.cursor(100)) {
    sizes.push(rows.length);
  }
  assert.deepEqual(sizes, [100, 50]);
  await sql`DROP TABLE staging`;
}

async function listen() {
  const sql = postgres({ database: OWN });
  const received = new Promise((resolve, reject) => {
    sql.listen("news", resolve, () => sql.notify("news", "hello")).catch(reject);
  });
  assert.equal(await within(10_000, "the notification", received), "hello");
  await sql.end();
}

printVersion("postgres");
await together(async (n) => {
  // These go in the startup packet.
  const connection = {
    role: `clerk_${n}`,
    search_path: `shop_${n}, public`,
    "app.tenant": `postgres-js-${n}`,
  };
  const sql = postgres({ connection });
  await tenant(sql, n);
  const reserved = await sql.reserve();
  await copyAndFetch(reserved);
  reserved.release();
  await sql.end();
});
await listen();
console.log("done");
