package dev.havuz.server.client;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Replication;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.auth.Credentials;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.WalSender;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Connection;
import dev.havuz.server.observe.Counter;
import dev.havuz.server.observe.Logs;
import dev.havuz.server.replication.Tunnel;
import dev.havuz.server.session.Session;
import dev.havuz.server.session.Watch;
import io.netty.util.concurrent.ScheduledFuture;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client's connection, from accept to close, and what it holds for that long. The methods that
 * describe it may be called from any thread.
 */
public final class Client implements Session.Owner {
  private static final Logger LOG = LoggerFactory.getLogger(Client.class);

  private final Clients clients;
  private final Connection connection;
  private final long id;
  private volatile String user = "(nouser)";
  private volatile String database = "(nodb)";
  private volatile @Nullable BackendPool pool;
  private volatile @Nullable Session session;
  private volatile @Nullable Tunnel tunnel;
  private volatile Replication replication = Replication.NONE;
  private volatile String startupName = "";
  private volatile boolean loggedIn;
  private @Nullable CancelKey key;
  private Credentials credentials = Credentials.NONE;
  private boolean unproven;
  private @Nullable ScheduledFuture<?> loginDeadline;
  private boolean operator;
  private @Nullable Runnable onCancel;
  private boolean admitted;
  private boolean counted;
  private boolean disconnected;

  Client(Clients clients, Connection connection) {
    this.clients = clients;
    this.connection = connection;
    this.id = clients.pools().nextConnectionId();
  }

  public long id() {
    return id;
  }

  public Connection connection() {
    return connection;
  }

  public String user() {
    return user;
  }

  public String database() {
    return database;
  }

  public @Nullable BackendPool pool() {
    return pool;
  }

  /** The {@code application_name} of the startup packet. A session knows the present one. */
  public String startupName() {
    return startupName;
  }

  public Replication replication() {
    return replication;
  }

  /** Null but for a replication client. */
  public @Nullable Tunnel tunnel() {
    return tunnel;
  }

  /** Null during authentication, and for a client of the console or of replication. */
  public @Nullable Session session() {
    return session;
  }

  public boolean isLoggedIn() {
    return loggedIn;
  }

  public CancelKey key() {
    return requireNonNull(key);
  }

  /** Whether it is user {@code pgbouncer}, on the Unix socket, run by Havuz's own system user. */
  public boolean isOperator() {
    return operator;
  }

  /** Says what a cancel request does to a client of the console, which has no session. */
  public void onCancel(Runnable action) {
    onCancel = action;
  }

  /** Ends the connection with an error. Safe for any thread. */
  public void terminate(ErrorResponse error) {
    connection.post(
        () -> {
          Session current = session;
          Tunnel relayed = tunnel;
          if (relayed != null) {
            relayed.terminate(error);
          } else if (current == null) {
            disconnect(error, error.message());
          } else {
            current.terminate(error);
          }
        });
  }

  @Override
  public void greeted() {
    loggedIn = true;
    BackendPool joined = pool;
    if (joined != null) {
      joined.database().stats().add(Counter.CLIENT_LOGINS, 1);
    }
    cancelLoginDeadline();
    String welcome = clients.config().get(Settings.LOGIN_NOTIFY_MESSAGE);
    if (!welcome.isEmpty()) {
      ErrorResponse.writeNotice(connection.out().buffer(), welcome);
    }
  }

  @Override
  public @Nullable BackendPool rejoin() {
    leavePool();
    BackendPool joined = clients.pools().join(database, user);
    pool = joined;
    if (joined != null && unproven && joined.settings().database().target().forcedUser() == null) {
      // The name that it gave must never pick the server's user.
      leavePool();
    } else if (joined != null && !unproven && joined.user().equals(user)) {
      joined.passThrough(credentials, session == null);
    }
    return pool;
  }

  @Override
  public @Nullable Session sessionWithPid(int pid) {
    Client other = clients.withPid(pid);
    return other == null ? null : other.session;
  }

  @Override
  public boolean isMemoryShort() {
    return clients.heap().isShort();
  }

  @Override
  public boolean isShuttingDown() {
    return clients.isRefusing();
  }

  @Override
  public void disconnect(@Nullable ErrorResponse error, String reason) {
    if (disconnected) {
      return;
    }
    disconnected = true;
    cancelLoginDeadline();
    leavePool();
    if (admitted) {
      clients.dismiss();
    }
    if (counted) {
      clients.uncount(database, user);
    }
    if (key != null) {
      clients.keys().revoke(key);
    }
    if (session != null) {
      clients.sweeper().remove(connection);
    }
    log(error, reason);
    if (error == null) {
      connection.close();
    } else {
      clients.errors().count(error);
      // Whoever sees the error and looks into the log finds it there.
      connection.closeWith(error::writeTo, Logs.mark());
    }
  }

  @Override
  public String toString() {
    return "C-0x" + Long.toHexString(id) + ": " + database + "/" + user + "@" + connection.remote();
  }

  void identify(String user, String database, String applicationName) {
    this.startupName = Wire.toText(Wire.truncateName(applicationName));
    this.user = user;
    this.database = database;
    this.operator =
        database.equals(Database.CONSOLE)
            && user.equals(Database.CONSOLE)
            && connection.isFromOwnUser();
  }

  /** Takes the name that {@code auth_query} has given. */
  void rename(String user) {
    this.user = user;
  }

  /** Records that it got in under {@code auth_type = any}, without being the user that it names. */
  void markUnproven() {
    unproven = true;
  }

  /** Keeps what it logged in with, for each pool that it joins. */
  void keep(Credentials given) {
    credentials = given;
  }

  void limitLogin(Duration timeout) {
    loginDeadline =
        connection.after(
            timeout,
            () ->
                terminate(
                    ErrorResponse.fatal(SqlState.PROTOCOL_VIOLATION, "client_login_timeout")));
  }

  /** Takes a place under {@code max_client_conn}, if there is one. */
  boolean admit() {
    admitted = clients.admit();
    return admitted;
  }

  /** Takes a place among the clients of its database and of its user. */
  void count(boolean exempt) throws Refusal {
    clients.count(database, user, exempt);
    counted = true;
  }

  void issueKey(int protocolVersion) throws Refusal {
    key = clients.keys().issue(this, protocolVersion, clients.config().get(Settings.PEER_ID));
  }

  void start(BackendPool joined, Replication kind, Map<String, String> settings) {
    replication = kind;
    // A pooler's console knows no SQL, so a connection to it can be neither reset nor shared.
    boolean toConsole = joined.settings().database().target().dbname().equals(Database.CONSOLE);
    if (kind == Replication.NONE && !toConsole) {
      Session fresh =
          new Session(
              connection, this, joined, clients.batches(), clients.queries(), key(), settings);
      session = fresh;
      clients.sweeper().add(connection, new Watch(fresh, user));
      fresh.start();
    } else {
      Tunnel fresh = new Tunnel(connection, this, joined, key(), new WalSender(kind, settings));
      tunnel = fresh;
      fresh.start();
    }
  }

  /** Cancels this client's request if the key is its own. {@code whenOver} gets the outcome. */
  void cancel(CancelKey given, Consumer<String> whenOver) {
    connection.post(
        () -> {
          if (key().matches(given)) {
            cancelRequest().thenRun(() -> whenOver.accept(CancelRequest.SENT));
          } else {
            whenOver.accept(CancelRequest.FAILED);
          }
        });
  }

  private CompletableFuture<?> cancelRequest() {
    Session current = session;
    Tunnel relayed = tunnel;
    if (onCancel != null) {
      onCancel.run();
    }
    return current != null
        ? current.cancel()
        : relayed != null ? relayed.cancel() : CompletableFuture.completedFuture(true);
  }

  private void leavePool() {
    BackendPool left = pool;
    pool = null;
    if (left != null) {
      left.leave();
    }
  }

  private void cancelLoginDeadline() {
    if (loginDeadline != null) {
      loginDeadline.cancel(false);
    }
  }

  private void log(@Nullable ErrorResponse error, String reason) {
    Config config = clients.config();
    if (config.get(Settings.LOG_DISCONNECTIONS)) {
      long age = Duration.between(connection.connectedAt(), Instant.now()).toSeconds();
      LOG.info("{} closing because: {} (age={}s)", this, reason, age);
    }
    if (error != null && config.get(Settings.LOG_POOLER_ERRORS)) {
      LOG.warn("{} pooler error: {}", this, error.message());
    }
  }
}
