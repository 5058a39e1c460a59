package dev.havuz.soak;

import dev.havuz.soak.Journal.Outcome;
import dev.havuz.testkit.ThrowawayPostgres;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The tables, and what must be true of them in the end. */
final class Bank {
  /** The name of both the role and its database. */
  static final String LOGIN = "bank";

  static final int TENANTS = 8;
  static final int ACCOUNTS = 20;
  static final int OPENING_BALANCE = 1000;

  static final String VIEW =
      "CREATE OR REPLACE VIEW holdings WITH (security_barrier) AS SELECT * FROM accounts";
  static final String OWN_ROWS = "USING (tenant = current_setting('app.tenant', true))";

  /** A transfer's id has no unique index, which would hide one that is run twice. */
  static final String SCHEMA =
      """
      CREATE TABLE accounts (tenant text, id int, balance bigint, PRIMARY KEY (tenant, id));
      CREATE TABLE transfers (id bigint, tenant text, source int, target int, amount int);
      INSERT INTO accounts
        SELECT 't' || t, a, %s FROM generate_series(1, %s) t, generate_series(1, %s) a;
      ALTER TABLE accounts ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      ALTER TABLE transfers ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE POLICY own_rows ON accounts %4$s;
      CREATE POLICY own_rows ON transfers %4$s;
      %5$s;
      CREATE FUNCTION transfer(id bigint, source int, target int, amount int) RETURNS text
      LANGUAGE sql AS $$
        UPDATE accounts SET balance = balance - amount WHERE id = source;
        UPDATE accounts SET balance = balance + amount WHERE id = target;
        INSERT INTO transfers VALUES ($1, current_setting('app.tenant'), $2, $3, $4)
          RETURNING tenant
      $$
      """
          .formatted(OPENING_BALANCE, TENANTS, ACCOUNTS, OWN_ROWS, VIEW);

  private static final String UNEXPLAINED_BALANCES =
      """
      SELECT tenant, id, balance FROM accounts LEFT JOIN (
        SELECT tenant, account AS id, sum(change) AS change
        FROM transfers, LATERAL (VALUES (source, -amount), (target, amount)) AS leg (account, change)
        GROUP BY 1, 2) AS moved USING (tenant, id)
      WHERE balance <> coalesce(change, 0) +
      """
          + OPENING_BALANCE;

  private Bank() {}

  /** Reads the tables over a direct connection, and returns what is wrong with them. */
  static List<String> audit(ThrowawayPostgres postgres, Journal journal) {
    List<Long> recorded =
        postgres.execute(LOGIN, "SELECT id FROM transfers").stream()
            .map(row -> Long.valueOf(row.get(0)))
            .toList();
    List<String> findings = new ArrayList<>(compare(journal.outcomes(), recorded));
    postgres
        .execute(LOGIN, UNEXPLAINED_BALANCES)
        .forEach(row -> findings.add("the transfers do not explain the balance of " + row));
    return findings;
  }

  /** Compares what clients were told with the ids that the server has. */
  static List<String> compare(Map<Long, Outcome> told, List<Long> recorded) {
    Map<Long, Long> copies =
        recorded.stream().collect(Collectors.groupingBy(id -> id, Collectors.counting()));
    List<String> findings = new ArrayList<>();
    told.forEach(
        (id, outcome) -> {
          long count = copies.getOrDefault(id, 0L);
          boolean right =
              switch (outcome) {
                case COMMITTED -> count == 1;
                case ROLLED_BACK -> count == 0;
                case UNKNOWN -> count <= 1;
              };
          if (!right) {
            findings.add("transfer %s was %s, and is there %s times".formatted(id, outcome, count));
          }
        });
    if (!told.containsValue(Outcome.COMMITTED)) {
      findings.add("no transfer was committed");
    }
    return findings;
  }
}
