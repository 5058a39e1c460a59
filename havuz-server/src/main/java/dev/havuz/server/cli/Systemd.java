package dev.havuz.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.LastErrorException;
import com.sun.jna.NativeLong;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The messages of sd_notify(3), for units of type {@code notify} and {@code notify-reload}. */
final class Systemd {
  private static final Logger LOG = LoggerFactory.getLogger(Systemd.class);
  private static final short AF_UNIX = 1;
  private static final int SOCK_DGRAM = 2;
  private static final int MSG_DONTWAIT = 0x40;

  private Systemd() {}

  /** Does nothing unless systemd has asked to be told. Never waits. */
  static void send(String state) {
    String path = System.getenv("NOTIFY_SOCKET");
    if (path == null || path.isEmpty()) {
      return;
    }
    byte[] message = state.getBytes(UTF_8);
    byte[] address = address(path);
    try {
      Libc libc = Libc.load();
      int socket = libc.socket(AF_UNIX, SOCK_DGRAM, 0);
      try {
        libc.sendto(
            socket, message, new NativeLong(message.length), MSG_DONTWAIT, address, address.length);
      } finally {
        libc.close(socket);
      }
    } catch (LastErrorException | LinkageError e) {
      LOG.warn("cannot notify systemd at {}: {}", path, e.getMessage());
    }
  }

  /** Linux's {@code sockaddr_un}, where a leading {@code @} stands for an abstract name. */
  private static byte[] address(String path) {
    byte[] name = path.replaceFirst("^@", "\0").getBytes(UTF_8);
    return ByteBuffer.allocate(Short.BYTES + name.length)
        .order(ByteOrder.nativeOrder())
        .putShort(AF_UNIX)
        .put(name)
        .array();
  }
}
