package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.closePortal;
import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.copyData;
import static dev.havuz.testkit.wire.Frontend.copyDone;
import static dev.havuz.testkit.wire.Frontend.describePortal;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.execute;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.flush;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.WireClient;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every script already runs in random fragments. These tests leave no split point to chance. */
class FragmentationTest {
  @Test
  void everyKindOfMessageByteByByte() {
    script()
        .fragmentSizes(() -> 1)
        .sync(parse("s", "SELECT v FROM t WHERE id >= $1 ORDER BY id"), describeStatement("s"))
        .sync(bind("p", "s", "2"), describePortal("p"), execute("p", 1), flush(), closePortal("p"))
        .returns("two")
        .sync(extended("COPY t FROM STDIN"), sync(), copyData("4\tfour\n"), copyDone())
        .query("COPY t TO STDOUT; SET TimeZone = 'Asia/Tokyo'; COMMIT; DEALLOCATE s; SELECT 1/0")
        .fails("22012")
        .verify();
  }

  @Test
  void aPipelineSplitOnceAtEachByte() {
    Bytes pipeline =
        Bytes.concat(
            parse("s", "SELECT $1"),
            run("s", "x"),
            closeStatement("s"),
            sync(),
            query("SELECT 'y'"));
    Deque<Integer> splits = new ArrayDeque<>();
    IntSupplier sizes = () -> splits.isEmpty() ? Integer.MAX_VALUE : splits.remove();
    try (TestHavuz havuz = new TestHavuz().start();
        WireClient client = havuz.client().fragment(sizes).connect()) {
      for (int split = 1; split < pipeline.length(); split++) {
        splits.add(split);
        assertThat(client.request(pipeline).value()).as("split at %s", split).isEqualTo("x");
        assertThat(client.readReply().value()).as("split at %s", split).isEqualTo("y");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"plain, password", "md5, md5", "scram-sha-256, scram-sha-256"})
  void aLoginByteByByteOnBothSides(String authType, String serverMethod) {
    String password = "long secret ".repeat(70);
    String encryption = authType.equals("md5") ? "md5" : "scram-sha-256";
    try (ThrowawayPostgres postgres =
            ThrowawayPostgres.builder()
                .setting("password_encryption", encryption)
                .hba("host all all 127.0.0.1/32 " + serverMethod)
                .start();
        FaultRelay relay = FaultRelay.to(postgres.port());
        TestHavuz havuz = new TestHavuz()) {
      postgres.execute("CREATE USER app PASSWORD '" + password + "'");
      relay.fragmentReplies(() -> 1);
      havuz
          .setting("auth_type", authType)
          .password("app", password)
          .databaseLine("app", "host=127.0.0.1 port=" + relay.port() + " dbname=postgres")
          .start();
      try (WireClient client = havuz.client().password(password).fragment(() -> 1).connect()) {
        assertThat(client.query("SELECT current_user").value()).isEqualTo("app");
      }
    }
  }
}
