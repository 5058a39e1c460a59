package dev.havuz.server.launcher;

import static dev.havuz.server.e2e.harness.Polling.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.security.auth.module.UnixSystem;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.Command;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.wire.WireClient;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.unix.DomainDatagramPacket;
import io.netty.channel.unix.DomainSocketAddress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Havuz as init scripts and systemd run it. */
@EnabledOnOs(OS.LINUX)
class ServiceIT {
  @AutoClose private final TestHavuz files = new TestHavuz();
  private final Path pidFile = files.folder().resolve("havuz.pid");
  private final Path log = files.folder().resolve("havuz.log");

  @BeforeEach
  void writeFiles() {
    files.setting("pidfile", pidFile).setting("logfile", log).writeFiles();
  }

  @AfterEach
  void endDaemon() throws IOException {
    if (Files.exists(pidFile)) {
      ProcessHandle.of(pid()).ifPresent(ProcessHandle::destroyForcibly);
    }
  }

  @Test
  void aDaemonListensOnceTheCommandReturnsAndGoesByTheNameOfItsLink() throws IOException {
    Path link =
        Files.createSymbolicLink(files.folder().resolve("pgbouncer"), Path.of(Checkout.launcher()));
    ProcessBuilder command =
        new ProcessBuilder(link.toString(), "-d", files.configFile().toString());
    try (Launched first = Launched.start(command, files.folder())) {
      assertThat(first.exitStatus()).isZero();
      assertThat(first.output()).isEmpty();
    }
    Path process = Path.of("/proc/" + pid());
    assertThat(Files.readString(process.resolve("comm"))).isEqualTo("pgbouncer\n");
    assertThat(Files.readString(process.resolve("cmdline"))).startsWith(link + "\0");
    assertThat(Files.readString(process.resolve("stat")).split(" ", -1)[5])
        .as("session")
        .isEqualTo(String.valueOf(pid()));
    assertThat(Files.readSymbolicLink(process.resolve("fd/2"))).hasToString("/dev/null");

    try (Launched second = Launched.start(command, files.folder())) {
      assertThat(second.exitStatus()).isOne();
      assertThat(second.output()).contains("another instance running?");
    }
    assertThat(Files.readString(log)).containsPattern("FATAL .*another instance running");
    try (WireClient client =
        WireClient.tcp(Launched.portIn(Files.readString(log)))
            .user("app")
            .database("app")
            .connect()) {
      assertThat(client.query("SELECT 1").value()).isEqualTo("1");
    }
    Command.run(List.of("sh", "-c", "kill -INT " + pid()));
    await().until(() -> !Files.exists(pidFile));
  }

  @Test
  void rootIsGivenUpBeforeAnyFileIsMade() throws IOException {
    assumeTrue(new UnixSystem().getUid() == 0, "only root can change its user");
    Files.setPosixFilePermissions(files.folder(), PosixFilePermissions.fromString("rwxrwxrwx"));
    files.setting("user", "no-such-user").writeFiles();
    try (Launched unknown = start(Launched.command(files.configFile()))) {
      assertThat(unknown.exitStatus()).isOne();
      assertThat(unknown.output()).contains("could not find user 'no-such-user'");
    }
    try (Launched havuz = start(Launched.command("-u", "nobody", files.configFile()));
        WireClient client = havuz.client().connect();
        Stream<Path> threads = Files.list(Path.of("/proc/" + pid() + "/task"))) {
      assertThat(client.query("SELECT 1").value()).isEqualTo("1");
      assertThat(List.of(Files.getOwner(pidFile).getName(), Files.getOwner(log).getName()))
          .containsOnly("nobody");
      String uid = Files.getAttribute(pidFile, "unix:uid").toString();
      assertThat(threads.limit(4))
          .allSatisfy(
              thread ->
                  assertThat(thread.resolve("status"))
                      .content()
                      .contains("Uid:" + ("\t" + uid).repeat(3)));
    }
  }

  @Test
  void systemdHearsOfEachState() throws IOException {
    assumeTrue(Epoll.isAvailable(), "needs a datagram socket");
    Path socket = files.folder().resolve("notify");
    List<String> heard = new CopyOnWriteArrayList<>();
    EventLoopGroup loop = listen(socket, heard);
    files.setting("stats_period", 1).writeFiles();
    ProcessBuilder command = Launched.command(files.configFile());
    command.environment().put("NOTIFY_SOCKET", socket.toString());
    try (Launched havuz = start(command)) {
      await().until(() -> heard.contains("READY=1"));
      havuz.signal("HUP");
      havuz.awaitOutput(
          " LOG stats: 0 xacts/s, 0 queries/s, 0 client parses/s, 0 server parses/s, 0 binds/s, in 0 B/s, out 0 B/s, xact 0 us, query 0 us, wait 0 us\n");
      await().until(() -> Collections.frequency(heard, "READY=1") == 2);
      havuz.signal("INT");
      await().until(() -> heard.contains("STOPPING=1"));

      assertThat(heard).anyMatch(message -> message.startsWith("STATUS=stats: "));
      assertThat(
              String.join(
                  " ", heard.stream().filter(message -> !message.startsWith("STATUS")).toList()))
          .matches("READY=1 RELOADING=1\nMONOTONIC_USEC=\\d+ READY=1 STOPPING=1");
    } finally {
      loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    }
  }

  @Test
  void aFullLogDiskStopsNothingAndIsReportedInTheNextFile() throws IOException {
    files.setting("logfile", "/dev/full").writeFiles();
    try (Launched havuz = start(Launched.command(files.configFile()));
        WireClient client = havuz.client().connect()) {
      assertThat(client.query("SELECT 1").value()).isEqualTo("1");

      files.setting("logfile", log).writeFiles();
      havuz.signal("HUP");
      await()
          .until(
              () -> Files.exists(log) && Files.readString(log).contains("log lines were dropped"));
    }
  }

  private static EventLoopGroup listen(Path socket, List<String> heard) {
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    new Bootstrap()
        .group(loop)
        .channel(EpollDomainDatagramChannel.class)
        .handler(
            new SimpleChannelInboundHandler<DomainDatagramPacket>() {
              @Override
              protected void channelRead0(
                  ChannelHandlerContext context, DomainDatagramPacket packet) {
                heard.add(packet.content().toString(UTF_8));
              }
            })
        .bind(new DomainSocketAddress(socket.toString()))
        .syncUninterruptibly();
    return loop;
  }

  private Launched start(ProcessBuilder command) throws IOException {
    return Launched.start(command, files.folder());
  }

  private long pid() throws IOException {
    return Long.parseLong(Files.readString(pidFile).strip());
  }
}
