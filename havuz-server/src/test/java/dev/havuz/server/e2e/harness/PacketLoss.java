package dev.havuz.server.e2e.harness;

import static java.util.Objects.requireNonNull;

import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import java.io.File;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Has Linux drop every packet that comes for some of this JVM's own sockets, unacknowledged, until
 * this is closed. A relay that merely holds its bytes back still answers the sender's kernel.
 */
public final class PacketLoss implements AutoCloseable {
  private static final int SOL_SOCKET = 1;
  private static final int SO_ATTACH_FILTER = 26;
  private static final int SO_DETACH_FILTER = 27;
  private static final short BPF_RETURN = 6;
  private static final Set<Short> INET_FAMILIES = Set.of((short) 2, (short) 10);
  private static final Sockets LIBC = Native.load("c", Sockets.class);

  private final Predicate<Integer> chosen;

  /** The calls that Java does not offer. */
  public interface Sockets extends Library {
    int getsockname(int socket, byte[] address, int[] length);

    int getpeername(int socket, byte[] address, int[] length);

    int setsockopt(int socket, int level, int option, long[] value, int length);
  }

  private interface AddressCall {
    int read(int socket, byte[] address, int[] length);
  }

  private PacketLoss(Predicate<Integer> chosen) {
    this.chosen = chosen;
    try (Memory keepNothing = new Memory(8)) {
      keepNothing.clear();
      keepNothing.setShort(0, BPF_RETURN);
      set(SO_ATTACH_FILTER, new long[] {1, Memory.nativeValue(keepNothing)});
    }
  }

  /** For the listener on this port, and all that it has accepted. */
  public static PacketLoss atServer(int port) {
    return new PacketLoss(socket -> portOf(socket, LIBC::getsockname) == port);
  }

  /** For the sockets that are connected to this port now. */
  public static PacketLoss atClientsOf(int port) {
    return new PacketLoss(socket -> portOf(socket, LIBC::getpeername) == port);
  }

  @Override
  public void close() {
    set(SO_DETACH_FILTER, new long[2]);
  }

  private void set(int option, long[] value) {
    Stream.of(requireNonNull(new File("/proc/self/fd").list()))
        .map(Integer::valueOf)
        .filter(chosen)
        .forEach(socket -> LIBC.setsockopt(socket, SOL_SOCKET, option, value, 2 * Long.BYTES));
  }

  private static int portOf(int socket, AddressCall call) {
    ByteBuffer address = ByteBuffer.allocate(128);
    boolean inet =
        call.read(socket, address.array(), new int[] {address.capacity()}) == 0
            && INET_FAMILIES.contains(Short.reverseBytes(address.getShort(0)));
    return inet ? Short.toUnsignedInt(address.getShort(2)) : -1;
  }
}
