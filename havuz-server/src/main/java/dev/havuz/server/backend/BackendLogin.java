package dev.havuz.server.backend;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.BodyReader;
import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.StartupPacket;
import dev.havuz.pgwire.Wire;
import dev.havuz.pool.Slot;
import dev.havuz.server.auth.ServerStep;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import io.netty.channel.EventLoop;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens the connection for a slot: logs in, and runs the {@code connect_query}. */
final class BackendLogin extends Dialer {
  private static final Logger LOG = LoggerFactory.getLogger(BackendLogin.class);

  private final Slot<Backend> slot;
  private final Frame frame = new Frame();
  private final Map<String, String> parameters = new LinkedHashMap<>();
  private @Nullable ServerStep step;
  private CancelKey key = new CancelKey(0, "");

  BackendLogin(BackendPool pool, EventLoop loop, Slot<Backend> slot) {
    super(pool, pool.settings(), loop);
    this.slot = slot;
  }

  void start() {
    dial(null, settings.connectTimeout());
  }

  @Override
  void established(Connection connection) {
    Map<String, String> startup = new LinkedHashMap<>(settings.target().startupParameters());
    startup.put("user", pool.user());
    startup.put("database", settings.target().dbname());
    startup.replaceAll((name, value) -> Wire.fromText(value));
    new StartupPacket.Startup(StartupPacket.PROTOCOL_3_0, startup)
        .writeTo(connection.out().buffer());
    step = pool.pools().authenticator().begin(pool.user(), settings.secret(), pool.scramKeys());
  }

  @Override
  void received(Connection connection) {
    Inbox in = connection.in();
    while (!isOver() && in.peek(frame) && frame.isViewable()) {
      if (frame.isOversized()) {
        throw new ProtocolException("the server sent a message of " + frame.size() + " bytes");
      }
      if (frame.type() == BackendMessage.READY_FOR_QUERY && step instanceof ServerStep.Done) {
        in.consume(frame.size());
        loggedIn(connection);
        return;
      }
      take(connection, frame.body());
      in.consume(frame.size());
    }
  }

  @Override
  void failed(ConnectFailure failure) {
    LOG.warn("S: {} {}", pool, failure.getMessage());
    pool.slots().openFailed(slot, failure, failure.isOutage());
  }

  private void take(Connection connection, BodyReader body) {
    byte type = frame.type();
    if (type == BackendMessage.ERROR_RESPONSE) {
      fail(new ConnectFailure(ErrorResponse.read(body)));
    } else if (type == BackendMessage.AUTHENTICATION
        && step instanceof ServerStep.Waiting waiting) {
      authenticate(connection, waiting.on(body.int32(), body.rest()));
    } else if (type == BackendMessage.PARAMETER_STATUS && step instanceof ServerStep.Done) {
      parameters.put(body.wireString(), body.wireString());
    } else if (type == BackendMessage.BACKEND_KEY_DATA && step instanceof ServerStep.Done) {
      key = CancelKey.read(body);
    } else if (type != BackendMessage.NOTICE_RESPONSE) {
      throw new ProtocolException("the server sent message type '" + (char) type + "' out of turn");
    }
  }

  private void authenticate(Connection connection, ServerStep next) {
    step = next;
    if (next instanceof ServerStep.Failed failed) {
      fail(ConnectFailure.rejected(failed.reason()));
    } else if (next instanceof ServerStep.Expensive expensive) {
      offLoop(
          pool.pools().hashers(), expensive.work()::get, done -> authenticate(connection, done));
    } else if (next instanceof ServerStep.Waiting waiting) {
      byte[] reply = waiting.reply();
      if (reply != null) {
        FrontendMessage.password(connection.out().buffer(), reply);
        connection.out().flush();
      }
    }
  }

  private void loggedIn(Connection connection) {
    finish();
    Backend backend = new Backend(pool, slot, connection, key, parameters);
    connection.listen(backend);
    if (settings.logConnections()) {
      LOG.info("{} new connection to server (from {})", backend, connection.local());
    }
    String connectQuery = settings.target().connectQuery();
    if (connectQuery == null) {
      pool.opened(backend);
      return;
    }
    ConnectQuery.run(
        backend,
        connectQuery,
        error -> {
          if (error == null) {
            pool.opened(backend);
          } else {
            failed(new ConnectFailure(error));
          }
        });
  }
}
