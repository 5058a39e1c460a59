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
import java.net.SocketAddress;
import java.security.cert.X509Certificate;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Logs in to one host. */
final class BackendLogin extends Dialer {
  /** Who needs the connection. */
  interface Caller {
    String user();

    /** What a client has logged in with, if that may be used. */
    Credentials credentials();

    /** Changes the parameters of the startup packet, which are wire strings. */
    void amend(Map<String, String> startup);

    void loggedIn(
        BackendLogin attempt, Connection connection, CancelKey key, Map<String, String> parameters);

    void failed(BackendLogin attempt, ConnectFailure cause);
  }

  private final Caller caller;
  private final PoolSettings settings;
  private final Frame frame = new Frame();
  private final Map<String, String> parameters = new LinkedHashMap<>();
  private @Nullable ServerStep step;
  private CancelKey key = new CancelKey(0, "");

  BackendLogin(Caller caller, Pools pools, PoolSettings settings, Host host, EventLoop loop) {
    super(pools, new Route(host, settings.config(), settings.tls()), loop);
    this.caller = caller;
    this.settings = settings;
  }

  /** Connects to {@code address}, or without one to wherever the host leads. */
  void start(@Nullable SocketAddress address) {
    dial(address, settings.connectTimeout(), "connect timeout");
  }

  @Override
  void established(Connection connection) {
    Map<String, String> startup = new LinkedHashMap<>(settings.target().startupParameters());
    startup.put("user", caller.user());
    startup.put("database", settings.target().dbname());
    startup.replaceAll((name, value) -> Wire.fromText(value));
    caller.amend(startup);
    new StartupPacket.Startup(StartupPacket.PROTOCOL_3_0, startup)
        .writeTo(connection.out().buffer());
    Credentials passed = caller.credentials();
    X509Certificate certificate = Certificates.ofPeer(connection.channel());
    step =
        pools
            .authenticator()
            .begin(
                caller.user(),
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
        caller.loggedIn(this, connection, key, parameters);
        return;
      }
      take(connection, frame.body());
      in.consume(frame.size());
    }
  }

  @Override
  void failed(ConnectFailure failure) {
    caller.failed(this, failure);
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
