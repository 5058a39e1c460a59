package dev.havuz.server.net;

import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One end of a connection, as the console and the log show it. */
public record Endpoint(String host, int port) {
  private static final Pattern SOCKET_NAME = Pattern.compile("\\.s\\.PGSQL\\.(\\d{1,5})");

  public static Endpoint of(@Nullable SocketAddress address) {
    return address instanceof InetSocketAddress inet
        ? new Endpoint(NetUtil.toAddressString(inet.getAddress()), inet.getPort())
        : new Endpoint("unix", 0);
  }

  /** As {@link #of(SocketAddress)}, but a Unix socket has the port in the name of either end. */
  static Endpoint of(@Nullable SocketAddress address, @Nullable SocketAddress otherEnd) {
    if (address instanceof InetSocketAddress) {
      return of(address);
    }
    Matcher name = SOCKET_NAME.matcher(address + " " + otherEnd);
    return new Endpoint("unix", name.find() ? Integer.parseInt(name.group(1)) : 0);
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
