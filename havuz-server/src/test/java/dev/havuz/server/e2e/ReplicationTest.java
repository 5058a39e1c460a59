package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Drivers.run;
import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Replication connections, which have a backend to themselves in any pool mode. */
class ReplicationTest {
  private static final String USER = ThrowawayPostgres.SUPERUSER;

  @AutoClose
  private static final ThrowawayPostgres SERVER =
      ThrowawayPostgres.builder()
          .setting("wal_level", "logical")
          .setting("max_wal_senders", 8)
          .hba("host replication all " + ThrowawayPostgres.HOST + "/32 trust")
          .start();

  @AutoClose private final TestHavuz havuz = new TestHavuz().password(USER, "");

  @BeforeEach
  void configure() {
    serve("");
  }

  @Test
  void pgBasebackupMakesABackupThatVerifies() {
    // The program asks for a database of this name, whatever it is given.
    havuz.databaseLine("replication", "host=" + ThrowawayPostgres.HOST + " port=" + SERVER.port());
    Path backup = havuz.start().folder().resolve("backup");

    run("pg_basebackup", "--checkpoint=fast", "--no-sync", "--pgdata=" + backup, connection());

    assertThat(run("pg_verifybackup", "--no-parse-wal", backup.toString()))
        .contains("successfully verified");
  }

  @Test
  void pgRecvlogicalStreamsChanges() {
    havuz.start();
    SERVER.execute("CREATE TABLE news (line text); CREATE PUBLICATION news FOR TABLE news");
    run("pg_recvlogical", "--create-slot", "--slot=news", "--plugin=pgoutput", connection());
    SERVER.execute("INSERT INTO news VALUES ('stop the press')");
    String end = SERVER.execute("SELECT pg_current_wal_insert_lsn()").get(0).get(0);
    SERVER.execute("INSERT INTO news VALUES ('too late')");

    String stream =
        run(
            "pg_recvlogical",
            "--start",
            "--no-loop",
            "--slot=news",
            "--endpos=" + end,
            "--file=-",
            "--option=proto_version=1",
            "--option=publication_names=news",
            connection());

    assertThat(stream).contains("stop the press");
  }

  @Test
  void itTakesAPlaceInThePoolAndLeavesNothingBehind() {
    serve("pool_size=1 connect_query='SET lock_timeout = 777'");
    assertServed(havuz.start().client().user(USER));
    try (WireClient ordinary = havuz.client().user(USER).connect()) {
      try (WireClient replica =
          logical().parameter("options", "-c work_mem=77MB -c user=nobody").connect()) {
        assertThat(replica.query("IDENTIFY_SYSTEM").records().get(0))
            .containsEntry("dbname", "postgres");
        assertThat(replica.query("SHOW work_mem").value()).isEqualTo("77MB");
        assertThat(replica.query("SHOW lock_timeout").value()).isEqualTo("777ms");
        ordinary.send(Frontend.query("SHOW work_mem"));
        awaitWaiting(havuz, "app", 1);
      }

      assertThat(ordinary.readReply().value()).isEqualTo("4MB");
    }
  }

  @Test
  void itsQueryCanBeCanceled() {
    havuz.start();
    try (WireClient replica = logical().connect()) {
      replica.send(Frontend.query("SELECT pg_sleep(3600)"));
      await()
          .until(
              () ->
                  !SERVER
                      .execute("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
                      .isEmpty());

      replica.cancel();

      assertThat(replica.readReply().sqlState()).isEqualTo("57014");
    }
  }

  @Test
  void aRefusalConcernsNoOtherClient() {
    SERVER.execute("CREATE USER plain");
    havuz.password("plain", "").start();

    assertThat(refusal(logical().user("plain"))).hasMessageContainingAll("42501", "login failed");

    assertServed(havuz.client().user("plain"));
  }

  @Test
  void aPhysicalOneNeedsNoDatabaseAndEndsWhenItsEntryChanges() {
    serve("dbname=nowhere connect_query='SELECT 1'");
    try (WireClient replica =
        havuz.start().client().user(USER).parameter("replication", "on").connect()) {
      assertThat(replica.query("IDENTIFY_SYSTEM").rows()).hasSize(1);

      serve("");
      havuz.reload();

      assertThat(replica.readReply().error().orElseThrow())
          .hasMessageContaining("database configuration changed");
    }
  }

  @Test
  void itIsNoWayAroundDisablePqexec() {
    havuz.setting("disable_pqexec", 1).start();

    assertThat(refusal(logical())).hasMessageContaining("disable_pqexec");
  }

  private void serve(String options) {
    havuz.databaseLine(
        "app",
        "host="
            + ThrowawayPostgres.HOST
            + " port="
            + SERVER.port()
            + " dbname=postgres "
            + options);
  }

  private WireClient.Builder logical() {
    return havuz.client().user(USER).parameter("replication", "database");
  }

  private String connection() {
    return "--dbname=host="
        + ThrowawayPostgres.HOST
        + " port="
        + havuz.port()
        + " dbname=app user="
        + USER;
  }
}
