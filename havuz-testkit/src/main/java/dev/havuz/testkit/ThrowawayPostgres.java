package dev.havuz.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;

import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL server in a temporary folder, on a free loopback port and a Unix socket. Closing it,
 * or the end of the JVM, stops it and removes the folder.
 *
 * <p>The programs come from the folder that {@code HAVUZ_PG_BIN} names, else from the installed
 * PostgreSQL, else from embedded binaries, which {@code HAVUZ_PG_BIN=embedded} forces. As root the
 * server runs as nobody, who must be able to read them.
 */
public final class ThrowawayPostgres implements AutoCloseable {
  public static final String HOST = "127.0.0.1";
  public static final String SUPERUSER = "postgres";
  public static final String DATABASE = "postgres";

  private final ServerAccount account = new ServerAccount();
  private final Thread shutdownHook = new Thread(this::destroy, "throwaway-postgres-cleanup");
  private final Path home;
  private final Path data;
  private volatile Path bin;
  private volatile int port;

  private ThrowawayPostgres(Path home) {
    this.home = home;
    this.data = home.resolve("data");
    this.bin = home;
  }

  /** Starts a server that trusts every local login and does not wait for the disk. */
  public static ThrowawayPostgres start() {
    return builder().start();
  }

  public static Builder builder() {
    return new Builder();
  }

  public int port() {
    return port;
  }

  public Path socketDirectory() {
    return home;
  }

  public int majorVersion() {
    return Integer.parseInt(read(data.resolve("PG_VERSION")).strip());
  }

  /** Finds a program such as psql. The embedded binaries have only initdb, pg_ctl and postgres. */
  public Optional<Path> program(String name) {
    return Optional.of(bin.resolve(name)).filter(Files::isExecutable);
  }

  /** Returns the server's log so far. */
  public String log() {
    return Files.exists(logFile()) ? read(logFile()) : "";
  }

  /** Prepares a TCP login as the superuser. */
  public WireClient.Builder client() {
    return WireClient.tcp(port).user(SUPERUSER).database(DATABASE);
  }

  /**
   * Runs SQL as the superuser and returns the rows as text. Throws if the server reports an error.
   */
  public List<List<@Nullable String>> execute(String sql) {
    return execute(DATABASE, sql);
  }

  /** As {@link #execute(String)}, in another database. */
  public List<List<@Nullable String>> execute(String database, String sql) {
    try (WireClient client =
        WireClient.unix(home, port).user(SUPERUSER).database(database).connect()) {
      List<List<@Nullable String>> rows = client.query(sql).orThrow().rows();
      // Until the server hangs up, its process counts against limits and uses the database.
      client.request(Frontend.terminate());
      return rows;
    }
  }

  /**
   * Starts a streaming replica of this server, with its settings, on a port of its own. This server
   * is restarted to be copied, since the embedded binaries have no pg_basebackup.
   */
  public ThrowawayPostgres startReplica() {
    ThrowawayPostgres replica = new ThrowawayPostgres(Folders.temporary("havuz-pg"));
    return replica.orClose(() -> replica.copy(this));
  }

  /** Makes this replica a primary, and waits until it is one. */
  public void promote() {
    execute("SELECT pg_promote()");
  }

  /** Has this replica stream from another server. */
  public void follow(ThrowawayPostgres primary) {
    execute("ALTER SYSTEM SET primary_conninfo = '" + primary.conninfo() + "'");
    execute("SELECT pg_reload_conf()");
  }

  /** Ends the server as a crash would. {@link #restart} brings it back. */
  public synchronized void kill() {
    stop("immediate");
  }

  /** Shuts the server down, ending its sessions. {@link #restart} brings it back. */
  public synchronized void stop() {
    stop("fast");
  }

  /** Stops the server if it runs, and starts it on the same port with the same data. */
  public synchronized void restart() {
    stop();
    launch();
  }

  @Override
  public void close() {
    destroy();
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException e) {
      // The JVM is ending, and the hook will find nothing left to do.
    }
  }

  private synchronized void create(Builder options) throws IOException {
    Runtime.getRuntime().addShutdownHook(shutdownHook);
    bin = PostgresBinaries.locate(options.binaries, home.resolve("embedded"));
    account.own(home);
    run("initdb", "--username=" + SUPERUSER, "--auth=trust", "-EUTF8", "--no-locale", "--no-sync");
    configure(options);
    account.own(data);
    launchOnFreePort();
  }

  private synchronized void copy(ThrowawayPostgres primary) throws IOException {
    Runtime.getRuntime().addShutdownHook(shutdownHook);
    // Embedded ones go with their server's folder, so each server has its own.
    bin =
        primary.bin.startsWith(primary.home)
            ? PostgresBinaries.locate(PostgresBinaries.EMBEDDED, home.resolve("embedded"))
            : primary.bin;
    account.own(home);
    primary.stop();
    account.run(home, List.of("cp", "-Rp", primary.data.toString(), data.toString()));
    primary.restart();
    Files.write(
        data.resolve("postgresql.conf"),
        List.of(
            settingLine("unix_socket_directories", home.toString()),
            settingLine("primary_conninfo", primary.conninfo())),
        APPEND);
    Files.createFile(data.resolve("standby.signal"));
    account.own(data);
    launchOnFreePort();
  }

  /** Sets the server up, and leaves nothing behind if that fails. */
  private ThrowawayPostgres orClose(SetUp setUp) {
    boolean started = false;
    try {
      setUp.run();
      started = true;
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      if (!started) {
        close();
      }
    }
  }

  private interface SetUp {
    void run() throws IOException;
  }

  private void configure(Builder options) throws IOException {
    List<String> settings = new ArrayList<>();
    settings.add(settingLine("unix_socket_directories", home.toString()));
    options.settings.forEach((name, value) -> settings.add(settingLine(name, value)));
    Files.write(data.resolve("postgresql.conf"), settings, APPEND);

    List<String> hba = new ArrayList<>();
    hba.add("local all " + SUPERUSER + " trust");
    hba.addAll(options.hba);
    hba.add("local all all trust");
    hba.add("host all all " + HOST + "/32 trust");
    hba.add("host replication " + SUPERUSER + " " + HOST + "/32 trust");
    Files.write(data.resolve("pg_hba.conf"), hba);

    for (Map.Entry<String, Path> file : options.files.entrySet()) {
      Path copy = Files.copy(file.getValue(), data.resolve(file.getKey()));
      Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rw-------"));
    }
  }

  private static String settingLine(String name, String value) {
    return name + " = '" + value.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  private void launchOnFreePort() throws IOException {
    port = Ports.free();
    launch();
  }

  private void launch() {
    try {
      run("pg_ctl", "start", "--wait", "--log=" + logFile(), "-o", "-p " + port);
    } catch (IllegalStateException e) {
      throw new IllegalStateException("PostgreSQL did not start:\n" + log(), e);
    }
  }

  private void stop(String mode) {
    if (Files.exists(data.resolve("postmaster.pid"))) {
      run("pg_ctl", "stop", "--wait", "--mode=" + mode);
    }
  }

  private synchronized void destroy() {
    // An interrupted test must still clean up, which means waiting for programs.
    boolean interrupted = Thread.interrupted();
    try {
      stop("immediate");
    } finally {
      Folders.delete(home);
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void run(String program, String... arguments) {
    List<String> command = new ArrayList<>(List.of(bin.resolve(program).toString()));
    command.add("--pgdata=" + data);
    command.addAll(List.of(arguments));
    account.run(home, command);
  }

  private String conninfo() {
    return "host=" + HOST + " port=" + port + " user=" + SUPERUSER;
  }

  private Path logFile() {
    return home.resolve("postgres.log");
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** What to change before the first start. */
  public static final class Builder {
    private final Map<String, String> settings = new LinkedHashMap<>();
    private final List<String> hba = new ArrayList<>();
    private final Map<String, Path> files = new LinkedHashMap<>();
    private @Nullable String binaries = System.getenv(PostgresBinaries.VARIABLE);

    private Builder() {
      settings.put("listen_addresses", HOST);
      settings.put("fsync", "off");
      settings.put("timezone", "UTC");
    }

    /** Sets a line of postgresql.conf. */
    public Builder setting(String name, Object value) {
      settings.put(name, value.toString());
      return this;
    }

    /**
     * Adds lines to pg_hba.conf, ahead of those that trust everybody. The superuser is always
     * trusted on the Unix socket, which {@link ThrowawayPostgres#execute} uses.
     */
    public Builder hba(String... lines) {
      hba.addAll(List.of(lines));
      return this;
    }

    /** Turns TLS on with copies of these PEM files. */
    public Builder tls(Path certificate, Path key) {
      return setting("ssl", "on").file("ssl_cert_file", certificate).file("ssl_key_file", key);
    }

    /** Names the authority that client certificates are checked against. */
    public Builder tlsAuthority(Path certificate) {
      return file("ssl_ca_file", certificate);
    }

    /** Points a setting at a private copy of a file, owned by the server's account. */
    public Builder file(String setting, Path source) {
      files.put(setting, source);
      return setting(setting, setting);
    }

    /** Uses the embedded binaries, whatever is installed. */
    public Builder embedded() {
      binaries = PostgresBinaries.EMBEDDED;
      return this;
    }

    public ThrowawayPostgres start() {
      ThrowawayPostgres postgres = new ThrowawayPostgres(Folders.temporary("havuz-pg"));
      return postgres.orClose(() -> postgres.create(this));
    }
  }
}
