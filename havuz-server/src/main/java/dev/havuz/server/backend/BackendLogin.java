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
import dev.havuz.server.auth.ChannelBinding;
import dev.havuz.server.auth.Credentials;
import dev.havuz.server.auth.ServerStep;
import dev.havuz.server.config.Host;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import dev.havuz.server.tls.Certificates;
import io.netty.channel.EventLoop;
import java.security.cert.X509Certificate;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Logs in to one host, for an {@link Opening}. */
final class BackendLogin extends Dialer {
  private final Opening opening;
  private final BackendPool pool;
  private final PoolSettings settings;
  private final Frame frame = new Frame();
  private final Map<String, String> parameters = new LinkedHashMap<>();
  private @Nullable ServerStep step;
  private CancelKey key = new CancelKey(0, "");

  BackendLogin(
      Opening opening, BackendPool pool, PoolSettings settings, Host host, EventLoop loop) {
    super(pool.pools(), new Route(host, settings.config(), settings.tls()), loop);
    this.opening = opening;
    this.pool = pool;
    this.settings = settings;
  }

  void start() {
    dial(null, settings.connectTimeout(), "connect timeout");
  }

  @Override
  void established(Connection connection) {
    Map<String, String> startup = new LinkedHashMap<>(settings.target().startupParameters());
    startup.put("user", pool.user());
    startup.put("database", settings.target().dbname());
    startup.replaceAll((name, value) -> Wire.fromText(value));
    WalSender walSender = opening.walSender();
    if (walSender != null) {
      walSender.addTo(startup);
    }
    new StartupPacket.Startup(StartupPacket.PROTOCOL_3_0, startup)
        .writeTo(connection.out().buffer());
    Credentials passed = pool.credentials();
    X509Certificate certificate = Certificates.ofPeer(connection.channel());
    step =
        pools
            .authenticator()
            .begin(
                pool.user(),
                passed.secretBeside(settings.secret()),
                passed.keys(),
                settings.target().tls().channelBinding(),
                certificate == null ? null : ChannelBinding.to(certificate));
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
        finish();
        opening.loggedIn(this, connection, key, parameters);
        return;
      }
      take(connection, frame.body());
      in.consume(frame.size());
    }
  }

  @Override
  void failed(ConnectFailure failure) {
    opening.failed(this, failure);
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
      offLoop(pools.hashers(), expensive.work()::get, done -> authenticate(connection, done));
    } else if (next instanceof ServerStep.Waiting waiting) {
      byte[] reply = waiting.reply();
      if (reply != null) {
        FrontendMessage.password(connection.out().buffer(), reply);
        connection.out().flush();
      }
    }
  }
}
