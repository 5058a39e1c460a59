package dev.havuz.server.client;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.Replication;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.StartupPacket;
import dev.havuz.server.auth.ChannelBinding;
import dev.havuz.server.auth.ClientStep;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.PoolSettings;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.PoolMode;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import dev.havuz.server.net.SocketFaults;
import dev.havuz.server.net.Workers;
import dev.havuz.server.tls.Certificates;
import dev.havuz.server.tls.ClientTls;
import io.netty.buffer.ByteBuf;
import io.netty.handler.ssl.SslHandler;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a client from its first byte to AuthenticationOk: TLS, the startup packet or a cancel
 * request, and the password exchange. Nobody is trusted yet, so a client can make it hold no more
 * than {@link #MAX_BUFFERED_BYTES} and one read, and anything slow runs off the loop.
 */
final class ClientLogin implements Connection.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(ClientLogin.class);

  /** A password of 65535 bytes, with its header and its terminator. */
  static final int MAX_BUFFERED_BYTES = 65_535 + 6;

  /** No startup packet begins like a TLS handshake, as it would be hundreds of megabytes long. */
  private static final byte TLS_HANDSHAKE = 0x16;

  /** What comes next. */
  private enum Awaiting {
    STARTUP,
    PASSWORD,
    /** An auth_query, a verdict or a cancel, during which input is left alone. */
    NOTHING
  }

  private final Clients clients;
  private final Client client;
  private final Connection connection;
  private final Config config;
  private final ClientTls tls;
  private final Console console;
  private final Frame frame = new Frame();
  private Awaiting awaiting = Awaiting.STARTUP;
  private boolean sslAnswered;
  private boolean gssAnswered;
  private @Nullable LoginRequest request;
  private @Nullable Authentication authentication;
  private ClientStep.@Nullable Challenge challenge;

  ClientLogin(Clients clients, Client client, Clients.Policy policy, Console console) {
    this.clients = clients;
    this.client = client;
    this.connection = client.connection();
    this.config = policy.config();
    this.tls = policy.tls();
    this.console = console;
  }

  void start(boolean overloaded) {
    if (overloaded) {
      refuse(tooManyClients().toFatal());
    } else if (connection.descriptor() >= clients.descriptors().forConnections()) {
      refuse(outOfDescriptors().toFatal());
    } else if (connection.isOpen()) {
      LOG.debug("{} connected", client);
      connection.tune(config);
      client.limitLogin(config.get(Settings.CLIENT_LOGIN_TIMEOUT));
    }
  }

  @Override
  public void onInput() {
    try {
      while (connection.isOpen() && takeInput()) {
        connection.out().flush();
      }
      if (awaiting == Awaiting.NOTHING
          && client.pool() == null
          && connection.in().size() > MAX_BUFFERED_BYTES) {
        throw new ProtocolException("too much data before the login is complete");
      }
    } catch (Refusal refusal) {
      refuse(refusal.toFatal());
    } catch (ProtocolException violation) {
      refuse(violation.toFatal());
    }
  }

  @Override
  public void onClosed() {
    client.disconnect(null, "client unexpected eof");
  }

  @Override
  public void onFailure(Throwable cause) {
    client.disconnect(null, SocketFaults.describe(cause));
  }

  private boolean takeInput() throws Refusal {
    return switch (awaiting) {
      case STARTUP -> takeStartupPacket();
      case PASSWORD -> takePassword();
      case NOTHING -> false;
    };
  }

  private boolean takeStartupPacket() throws Refusal {
    Inbox in = connection.in();
    if (in.size() > 0
        && in.buffer().getByte(in.index()) == TLS_HANDSHAKE
        && !sslAnswered
        && !gssAnswered) {
      takeDirectTls(in);
      return false;
    }
    StartupPacket packet = StartupPacket.read(connection.in().buffer());
    connection.in().consume(0);
    if (packet instanceof StartupPacket.Startup startup) {
      begin(startup);
    } else if (packet instanceof StartupPacket.Cancel cancel) {
      awaiting = Awaiting.NOTHING;
      CancelRequest.serve(clients, client, cancel.key());
    } else if (packet instanceof StartupPacket.SslRequest) {
      checkEncryptionRequest("SSL", sslAnswered);
      sslAnswered = true;
      answerSslRequest();
    } else if (packet instanceof StartupPacket.GssRequest) {
      checkEncryptionRequest("GSSAPI encryption", gssAnswered);
      gssAnswered = true;
      connection.out().buffer().writeByte('N');
    }
    return packet != null;
  }

  private void checkEncryptionRequest(String kind, boolean repeated) {
    if (repeated) {
      throw new ProtocolException("repeated " + kind + " request");
    }
    // Whoever sits in between could have put it there, to be taken for encrypted.
    if (connection.in().size() > 0) {
      throw new ProtocolException("received unencrypted data after " + kind + " request");
    }
  }

  private void answerSslRequest() {
    connection.out().buffer().writeByte(offersTls() ? 'S' : 'N');
    if (offersTls()) {
      startTls(false);
    }
  }

  private void takeDirectTls(Inbox in) {
    if (!offersTls()) {
      client.disconnect(null, "direct TLS is not enabled");
      return;
    }
    ByteBuf hello = in.buffer().retainedSlice(in.index(), in.size());
    in.consume(in.size());
    startTls(true);
    connection.channel().pipeline().fireChannelRead(hello);
  }

  private boolean offersTls() {
    return tls.mode().enabled() && connection.isTcp();
  }

  private void startTls(boolean direct) {
    sslAnswered = true;
    gssAnswered = true;
    SslHandler handler = tls.newHandler(connection.channel().alloc());
    connection.startTls(
        handler,
        failure -> {
          if (failure != null) {
            client.disconnect(null, "TLS handshake error: " + Certificates.explain(failure));
          } else if (direct && !ClientTls.agreedOnPostgres(handler)) {
            client.disconnect(null, "direct TLS was established without ALPN");
          }
        });
  }

  private void begin(StartupPacket.Startup packet) throws Refusal {
    LoginRequest asked = LoginRequest.of(packet, config);
    request = asked;
    client.identify(
        asked.user(), asked.database(), asked.settings().getOrDefault("application_name", ""));
    if (config.get(Settings.LOG_CONNECTIONS)) {
      String encryption = connection.tls().isEmpty() ? "no" : connection.tls();
      LOG.info(
          "{} login attempt: db={} user={} tls={} replication={}",
          client,
          asked.database(),
          asked.user(),
          encryption,
          switch (asked.replication()) {
            case NONE -> "no";
            case LOGICAL -> "database";
            case PHYSICAL -> "yes";
          });
    }
    // By today's configuration: a reload may have come since the connection was accepted.
    if (clients.config().get(Settings.CLIENT_TLS_SSLMODE).required()
        && connection.isTcp()
        && connection.tls().isEmpty()) {
      throw new Refusal(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "SSL required");
    }
    boolean toConsole = asked.database().equals(Database.CONSOLE);
    if (!toConsole) {
      admit();
    }
    if (asked.version() != packet.version() || !asked.unknownOptions().isEmpty()) {
      BackendMessage.negotiateProtocolVersion(
          connection.out().buffer(), asked.version(), asked.unknownOptions());
    }
    awaiting = Awaiting.NOTHING;
    ChannelBinding binding = connection.tls().isEmpty() ? null : tls.binding();
    authentication =
        new Authentication(
            clients, client, binding, asked.replication() == Replication.PHYSICAL, this::resume);
    authentication.start();
  }

  private void admit() throws Refusal {
    if (clients.isRefusing()) {
      throw new Refusal(SqlState.ADMIN_SHUTDOWN, "pooler is shutting down");
    }
    if (connection.descriptor() >= clients.descriptors().forClients()) {
      throw outOfDescriptors();
    }
    if (clients.heap().isShort()) {
      throw new Refusal(SqlState.OUT_OF_MEMORY, "no more connections allowed (out of memory)");
    }
    if (!client.admit()) {
      throw tooManyClients();
    }
  }

  private boolean takePassword() {
    Inbox in = connection.in();
    if (!in.peek(frame)) {
      return false;
    }
    if (frame.type() == FrontendMessage.TERMINATE) {
      client.disconnect(null, "client close request");
      return false;
    }
    if (frame.type() != FrontendMessage.PASSWORD) {
      throw new ProtocolException(
          "expected password response, got message type " + (frame.type() & 0xff));
    }
    if (frame.size() > MAX_BUFFERED_BYTES) {
      throw new ProtocolException("password too long");
    }
    if (!frame.isViewable()) {
      return false;
    }
    byte[] answer = frame.body().rest();
    in.consume(frame.size());
    advance(requireNonNull(challenge).answer(answer));
    return true;
  }

  private void advance(ClientStep step) {
    awaiting = Awaiting.NOTHING;
    if (step instanceof ClientStep.Challenge next) {
      awaiting = Awaiting.PASSWORD;
      challenge = next;
      send(next.request());
    } else if (step instanceof ClientStep.Expensive expensive) {
      runOffLoop(clients.hashers(), expensive.work());
    } else if (step instanceof ClientStep.Blocking blocking) {
      runOffLoop(clients.directories(), blocking.work());
    } else if (step instanceof ClientStep.Refused refused) {
      if (!refused.reason().isEmpty() && config.get(Settings.LOG_POOLER_ERRORS)) {
        LOG.warn("{} {}", client, refused.reason());
      }
      client.disconnect(
          ErrorResponse.fatal(refused.sqlState(), refused.message()), refused.event());
    } else if (step instanceof ClientStep.Accepted accepted) {
      try {
        accept(accepted);
      } catch (Refusal refusal) {
        refuse(refusal.toFatal());
      }
    }
  }

  private void runOffLoop(Workers workers, Supplier<ClientStep> work) {
    workers
        .submit(
            connection.loop(),
            () ->
                connection.channel().isOpen()
                    ? Optional.of(work.get())
                    : Optional.<ClientStep>empty())
        .whenComplete(
            (verdict, failure) ->
                connection.run(
                    () -> {
                      if (failure instanceof RejectedExecutionException) {
                        refuse(
                            ErrorResponse.fatal(
                                SqlState.TOO_MANY_CONNECTIONS, "too many logins in progress"));
                      } else if (failure != null) {
                        throw new IllegalStateException("could not check a login", failure);
                      } else {
                        verdict.ifPresent(this::resume);
                      }
                    }));
  }

  /** Carries on with a step that may come long after the client's last message. */
  private void resume(ClientStep step) {
    if (connection.isOpen()) {
      advance(step);
      connection.out().flush();
      if (awaiting == Awaiting.PASSWORD && connection.in().size() > 0) {
        connection.post(this::onInput);
      }
    }
  }

  private void accept(ClientStep.Accepted accepted) throws Refusal {
    LoginRequest asked = requireNonNull(request);
    if (accepted.last() != null) {
      send(accepted.last());
    }
    send(new ClientStep.Request(BackendMessage.AUTHENTICATION_OK, new byte[0]));
    client.issueKey(asked.version());
    if (!asked.database().equals(Database.CONSOLE)) {
      client.keep(requireNonNull(authentication).credentials(accepted));
      joinPool(asked);
    } else if (console.admits(client)) {
      client.count(console.isAdmin(client));
      console.serve(client);
    } else {
      refuse(
          ErrorResponse.fatal(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "not allowed")
              .withHint("The console is for admin_users and stats_users."));
    }
  }

  private void joinPool(LoginRequest asked) throws Refusal {
    client.count(false);
    if (clients.pools().isDisabled(asked.database())) {
      refuse(
          ErrorResponse.fatal(
              SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
              "database \"" + asked.database() + "\" is disabled"));
      return;
    }
    BackendPool pool = client.rejoin();
    if (pool == null) {
      refuse(
          ErrorResponse.fatal(
              SqlState.INVALID_CATALOG_NAME, "no such database: " + asked.database()));
      return;
    }

    announce(pool.settings(), asked);
    client.start(pool, asked.replication(), settingsOf(asked));
  }

  /** The parameters by which a driver can tell what it is talking to. */
  private void announce(PoolSettings settings, LoginRequest asked) {
    ByteBuf out = connection.out().buffer();
    PoolMode mode = asked.replication() == Replication.NONE ? settings.mode() : PoolMode.SESSION;
    BackendMessage.parameterStatus(out, "pgbouncer.version", console.version());
    BackendMessage.parameterStatus(out, "pgbouncer.pool_mode", mode.toString());
    BackendMessage.parameterStatus(
        out, "pgbouncer.max_prepared_statements", String.valueOf(settings.maxPreparedStatements()));
  }

  private Map<String, String> settingsOf(LoginRequest asked) {
    return config.get(Settings.APPLICATION_NAME_ADD_HOST)
        ? asked.settingsNaming(connection.remote())
        : asked.settings();
  }

  private void send(ClientStep.Request message) {
    BackendMessage.authentication(connection.out().buffer(), message.code(), message.payload());
  }

  private void refuse(ErrorResponse error) {
    client.disconnect(error, error.message());
  }

  private static Refusal outOfDescriptors() {
    return new Refusal(
        SqlState.TOO_MANY_CONNECTIONS, "no more connections allowed (out of file descriptors)");
  }

  private static Refusal tooManyClients() {
    return new Refusal(
        SqlState.TOO_MANY_CONNECTIONS, "no more connections allowed (max_client_conn)");
  }
}
