package dev.havuz.server.net;

import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** One end of a connection, as the console and the log show it. */
public record Endpoint(String host, int port) {
  public static Endpoint of(@Nullable SocketAddress address) {
    return address instanceof InetSocketAddress inet
        ? new Endpoint(NetUtil.toAddressString(inet.getAddress()), inet.getPort())
        : new Endpoint("unix", 0);
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
