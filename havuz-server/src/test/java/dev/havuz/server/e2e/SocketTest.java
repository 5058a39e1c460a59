package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.Command;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Where Havuz listens, and Unix sockets on both sides. */
class SocketTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz();
  @AutoClose private final TestHavuz second = new TestHavuz();

  @Test
  void queriesAndCancelsPassOverUnixSocketsWhichNeedNoTls() {
    ThrowawayPostgres server = SharedPostgres.server();
    havuz
        .databaseLine("app", "host=" + server.socketDirectory() + " port=" + server.port())
        .setting("server_tls_sslmode", "require")
        .start();
    try (Gate gate = new Gate();
        WireClient client = local().user("app").connect()) {
      assertThat(client.query("SELECT inet_client_addr() IS NULL").value()).isEqualTo("t");
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();
      client.cancel();

      assertThat(client.readReply().sqlState()).isEqualTo("57014");
    }
  }

  @Test
  void theSocketHasItsModeAndGoesAtTheEnd() throws IOException {
    havuz.setting("unix_socket_mode", "0750").start();
    Path socket = havuz.folder().resolve(".s.PGSQL." + havuz.port());
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket)))
        .isEqualTo("rwxr-x---");

    havuz.admin("SHUTDOWN");
    havuz.awaitStop();
    assertThat(socket).doesNotExist();
  }

  @Test
  void theSocketGetsItsGroupOrTheStartFails() throws IOException {
    second.setting("unix_socket_group", "no-such-group");
    assertThatThrownBy(second::start)
        .cause()
        .hasMessageContaining("'no-such-group' does not exist");

    // The last is another than the user's first, if it has several. Root may give any.
    List<String> groups = List.of(Command.run(List.of("id", "-Gn")).strip().split(" "));
    String group =
        Command.run(List.of("id", "-u")).strip().equals("0")
            ? "daemon"
            : groups.get(groups.size() - 1);
    havuz.setting("unix_socket_group", group).start();
    assertThat(
            Files.getAttribute(havuz.folder().resolve(".s.PGSQL." + havuz.port()), "posix:group"))
        .hasToString(group);
  }

  @Test
  void aSocketFileIsTakenOverOnlyIfNobodyListensThere() throws IOException {
    havuz.start();
    second.setting("listen_addr", "").setting("listen_port", havuz.port());
    Files.createFile(second.folder().resolve(".s.PGSQL." + havuz.port()));
    assertServed(WireClient.unix(second.start().folder(), havuz.port()).user("app"));

    try (TestHavuz third =
        new TestHavuz()
            .setting("listen_addr", "")
            .setting("listen_port", havuz.port())
            .setting("unix_socket_dir", havuz.folder())) {
      assertThatThrownBy(third::start).cause().hasMessageContaining("another process is listening");
    }
    assertServed(local().user("app"));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anAbstractSocketServesOnBothSides() throws IOException {
    String name = "@" + havuz.folder().getFileName();
    havuz.setting("unix_socket_dir", name).start();
    second.databaseLine("app", "host=" + name + " port=" + havuz.port()).start();

    assertServed(second.client());
    // Under the name that libpq looks for, with no padding.
    assertThat(Files.readAllLines(Path.of("/proc/net/unix")))
        .anyMatch(line -> line.endsWith(" " + name + "/.s.PGSQL." + havuz.port()));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anAbstractSocketCannotBeRestricted() {
    havuz
        .setting("unix_socket_dir", "@" + havuz.folder().getFileName())
        .setting("unix_socket_mode", "0770");

    assertThatThrownBy(havuz::start).cause().hasMessageContaining("open to all");
  }

  @Test
  void aPortInUseStopsTheStart() {
    second.setting("listen_port", havuz.start().port());

    assertThatThrownBy(second::start)
        .cause()
        .hasMessageContainingAll("pgbouncer.ini", "cannot listen", "another listen_port")
        .hasMessageNotContaining("(..)");
  }

  @Test
  void soReuseportLetsASecondPoolerTakeOver() {
    havuz.setting("so_reuseport", 1).start();
    second.setting("so_reuseport", 1).setting("listen_port", havuz.port()).start();
    havuz.close();

    assertServed(second.client());
  }

  @Test
  void theOwnSystemUserIsAdminOnTheSocketOnly() {
    havuz.setting("auth_type", "md5").start();
    try (WireClient operator = local().user("pgbouncer").connect()) {
      assertThat(operator.query("RELOAD").tags()).containsExactly("RELOAD");
    }
    assertThat(refusal(havuz.client().user("pgbouncer").database("pgbouncer")).sqlState())
        .isEqualTo("28P01");
    assertThat(refusal(local().user("pgbouncer").database("app")).sqlState()).isEqualTo("28P01");
  }

  private WireClient.Builder local() {
    return WireClient.unix(havuz.folder(), havuz.port());
  }
}
