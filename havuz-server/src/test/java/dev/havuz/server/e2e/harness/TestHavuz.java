package dev.havuz.server.e2e.harness;

import dev.havuz.server.Havuz;
import dev.havuz.testkit.Folders;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A pooler in this process, configured through real files. Closing it fails the test if it logged
 * an error or leaked a buffer.
 *
 * <p>Unless told otherwise it has four threads, pools by transaction, trusts its users, and serves
 * the database of {@link SharedPostgres} under the same name.
 */
public final class TestHavuz implements AutoCloseable {
  public static final String ADMIN = "admin";

  private final Map<String, String> settings = new LinkedHashMap<>();
  private final Map<String, String> databases = new LinkedHashMap<>();
  private final Map<String, String> users = new LinkedHashMap<>();
  private final Map<String, String> peers = new LinkedHashMap<>();
  private final Map<String, String> passwords = new LinkedHashMap<>();
  private final Path folder = Folders.temporary("havuz-test");
  private final ErrorLog errorLog = new ErrorLog();
  private Havuz havuz;

  /** Starts nothing yet. */
  public TestHavuz() {
    setting("listen_addr", ThrowawayPostgres.HOST);
    setting("listen_port", 0);
    setting("unix_socket_dir", folder);
    setting("threads", 4);
    setting("pool_mode", "transaction");
    setting("auth_type", "trust");
    setting("auth_file", authFile());
    setting("admin_users", ADMIN);
    setting("log_connections", 0);
    setting("log_disconnections", 0);
    database(SharedPostgres.DATABASE, "");
    password(SharedPostgres.USER, "");
    password(ADMIN, "");
  }

  /** Sets a line of [pgbouncer]. */
  public TestHavuz setting(String name, Object value) {
    settings.put(name, value.toString());
    return this;
  }

  /** Serves the shared database under this name, with options such as {@code pool_size=1}. */
  public TestHavuz database(String name, String options) {
    return database(name, SharedPostgres.server().port(), options);
  }

  /** As {@link #database(String, String)}, reaching it through a relay on this port. */
  public TestHavuz database(String name, int port, String options) {
    String target = "host=" + ThrowawayPostgres.HOST + " port=" + port;
    return databaseLine(name, target + " dbname=" + SharedPostgres.DATABASE + " " + options);
  }

  /** Sets a whole line of [databases]. */
  public TestHavuz databaseLine(String name, String connectionString) {
    databases.put(name, connectionString.strip());
    return this;
  }

  public TestHavuz withoutDatabase(String name) {
    databases.remove(name);
    return this;
  }

  /** Sets a line of [users]. */
  public TestHavuz userLine(String name, String options) {
    users.put(name, options);
    return this;
  }

  /** Sets a line of [peers]. */
  public TestHavuz peerLine(int id, String options) {
    peers.put(String.valueOf(id), options);
    return this;
  }

  /** Sets a line of the auth file to a password or a stored secret. */
  public TestHavuz password(String user, String secret) {
    passwords.put(user, secret);
    return this;
  }

  public TestHavuz start() {
    writeFiles();
    errorLog.attach();
    try {
      havuz = Havuz.start(configFile());
    } catch (Exception e) {
      discard();
      throw new IllegalStateException("the pooler did not start", e);
    }
    errorLog.attach();
    return this;
  }

  /** Writes the present configuration, for a RELOAD or a signal to pick up. */
  public TestHavuz writeFiles() {
    List<String> ini = new ArrayList<>(section("databases", databases));
    ini.addAll(section("users", users));
    ini.addAll(section("pgbouncer", settings));
    ini.addAll(section("peers", peers));
    List<String> userlist = new ArrayList<>();
    passwords.forEach((user, secret) -> userlist.add(quoted(user) + " " + quoted(secret)));
    try {
      Files.write(configFile(), ini);
      Files.write(authFile(), userlist);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  /** Writes the present configuration and has the pooler load it. */
  public void reload() {
    writeFiles().admin("RELOAD").orThrow();
  }

  public int port() {
    return Objects.requireNonNull(havuz, "not started").port();
  }

  /** Holds the configuration and the Unix socket, and is removed at the end. */
  public Path folder() {
    return folder;
  }

  public int httpPort() {
    return Objects.requireNonNull(havuz, "not started").httpPort();
  }

  public Path configFile() {
    return folder.resolve("pgbouncer.ini");
  }

  /** Prepares a TCP login to the shared database. */
  public WireClient.Builder client() {
    return WireClient.tcp(port()).user(SharedPostgres.USER).database(SharedPostgres.DATABASE);
  }

  /** Runs one command on the admin console. The admin's entry must be a plain password. */
  public Reply admin(String command) {
    try (WireClient console =
        client().user(ADMIN).password(passwords.get(ADMIN)).database("pgbouncer").connect()) {
      return console.query(command);
    }
  }

  /** Reads one counter of SHOW POOLS, summed over a database's pools. */
  public int poolCount(String database, String column) {
    return admin("SHOW POOLS").orThrow().records().stream()
        .filter(pool -> database.equals(pool.get("database")))
        .mapToInt(pool -> Integer.parseInt(pool.get(column)))
        .sum();
  }

  /** Blocks until a shutdown that the test has asked for is complete. */
  public void awaitStop() {
    Objects.requireNonNull(havuz, "not started").awaitStop();
  }

  /** Returns the errors logged so far, which then no longer fail the test. */
  public List<String> takeLoggedErrors() {
    return errorLog.take();
  }

  @Override
  public void close() {
    try {
      stop();
      errorLog.assertClean();
    } finally {
      discard();
    }
  }

  private void stop() {
    // Dropped first, so that a buffer which only the pooler refers to counts as leaked.
    AutoCloseable running = havuz;
    havuz = null;
    try {
      if (running != null) {
        running.close();
      }
    } catch (Exception e) {
      throw new IllegalStateException("the pooler did not stop", e);
    }
  }

  private void discard() {
    errorLog.detach();
    Folders.delete(folder);
  }

  private Path authFile() {
    return folder.resolve("userlist.txt");
  }

  private static List<String> section(String title, Map<String, String> entries) {
    List<String> lines = new ArrayList<>(List.of("[" + title + "]"));
    entries.forEach((name, value) -> lines.add(name + " = " + value));
    return lines;
  }

  private static String quoted(String text) {
    return '"' + text.replace("\"", "\"\"") + '"';
  }
}
