package dev.havuz.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * Stands between pgjdbc and its socket, above TLS, so that a reset needs no round trip. Once one is
 * due it goes out ahead of whatever the driver next writes, and its replies are taken out of what
 * the driver reads. So nothing reaches the server before the reset, by whatever route it comes.
 *
 * <pre>
 * CLEAR ──► DUE ──► RIDING ──► CLEAR     with the driver's request, in one write
 *            └────► ALONE ───► CLEAR     with a Sync; the driver writes after its ReadyForQuery
 * </pre>
 */
final class Wire {
  private static final int HEADER = 5;
  private static final int BUFFER = 8192;

  /** The six bytes of a ReadyForQuery outside a transaction. */
  private static final long READY = 0x5A_00000005_49L;

  private static final int READY_BYTES = 6;

  private enum State {
    CLEAR,
    DUE,
    RIDING,
    ALONE
  }

  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final Fence fence;
  private final Consumer<String> onRefusal;

  /** Held to leave a state other than CLEAR. Not a monitor, since reads wait under it. */
  private final ReentrantLock lock = new ReentrantLock();

  /** Read from the socket, and neither dropped nor given to the driver yet. */
  private final ByteBuffer ahead = ByteBuffer.allocate(BUFFER).limit(0);

  private volatile State state = State.CLEAR;

  /** The last bytes that the driver has read, since it last wrote. */
  private volatile long tail;

  private volatile long heardAt = System.nanoTime();
  private int statementsOwed;
  private int bytesToDrop;

  /** {@code onRefusal} hears the server's error, if it refuses a reset and stays alive. */
  Wire(Socket socket, Fence fence, Consumer<String> onRefusal) throws IOException {
    this.socket = socket;
    this.in = socket.getInputStream();
    this.out = socket.getOutputStream();
    this.fence = fence;
    this.onRefusal = onRefusal;
  }

  /** Makes a reset due, unless the driver has read a part of a message or awaits one. */
  boolean defer() {
    lock.lock();
    try {
      if (state != State.CLEAR) {
        return state != State.RIDING;
      }
      // Set before the tail is read, as a write clears the tail before it reads the state.
      state = State.DUE;
      if (tail != READY) {
        state = State.CLEAR;
      }
      return state == State.DUE;
    } finally {
      lock.unlock();
    }
  }

  /** Sends a reset that is due. It does not block, since the server has read all before it. */
  void flush() throws IOException {
    if (state == State.DUE && lock.tryLock()) {
      try {
        sendAlone();
      } finally {
        lock.unlock();
      }
    }
  }

  long heardAt() {
    return heardAt;
  }

  /** Zero under TLS, which counts only what it has decrypted. */
  int available() throws IOException {
    return in.available();
  }

  /** Whether an idle server has said more, as it does before it ends a session. */
  boolean hasUnread() {
    try {
      return tail != READY || ahead.hasRemaining() || available() > 0;
    } catch (IOException e) {
      return true;
    }
  }

  void write(byte[] bytes, int offset, int length) throws IOException {
    tail = 0;
    boolean terminates = length == HEADER && bytes[offset] == 'X';
    if (state != State.CLEAR && !terminates) {
      lock.lock();
      try {
        if (state == State.DUE && Fence.guards(bytes, offset, length)) {
          state = State.RIDING;
          statementsOwed = fence.statements();
          out.write(fence.before(bytes, offset, length));
          return;
        }
        settle();
      } finally {
        lock.unlock();
      }
    }
    out.write(bytes, offset, length);
  }

  int read(byte[] bytes, int offset, int length) throws IOException {
    if (state != State.CLEAR) {
      lock.lock();
      try {
        settle();
      } finally {
        lock.unlock();
      }
    }
    int count = Math.min(length, ahead.remaining());
    if (count > 0) {
      ahead.get(bytes, offset, count);
    } else {
      count = in.read(bytes, offset, length);
    }
    if (count > 0) {
      long last = tail;
      for (int i = Math.max(0, count - READY_BYTES); i < count; i++) {
        last = (last << Byte.SIZE) | Byte.toUnsignedLong(bytes[offset + i]);
      }
      tail = last & ((1L << (READY_BYTES * Byte.SIZE)) - 1);
      heardAt = System.nanoTime();
    }
    return count;
  }

  private void sendAlone() throws IOException {
    if (state == State.DUE) {
      state = State.ALONE;
      out.write(fence.alone());
      out.flush();
    }
  }

  /**
   * Sees a reset through, and drops its replies and the last borrower's notifications. After a
   * socket's time-out it can go on where it was.
   */
  private void settle() throws IOException {
    sendAlone();
    while (state != State.CLEAR) {
      while (bytesToDrop > 0) {
        need(1);
        int count = Math.min(bytesToDrop, ahead.remaining());
        ahead.position(ahead.position() + count);
        bytesToDrop -= count;
      }
      need(HEADER);
      byte type = ahead.get(ahead.position());
      int size = 1 + ahead.getInt(ahead.position() + 1);
      if (type == 'E') {
        throw refusal(Math.min(size, BUFFER));
      }
      if (type == (state == State.RIDING ? 'C' : 'Z')) {
        need(size);
        ahead.position(ahead.position() + size);
        if (type == 'Z' || --statementsOwed == 0) {
          state = State.CLEAR;
        }
      } else {
        bytesToDrop = size;
      }
    }
  }

  /** The error stays unread, so the state never clears. */
  private IOException refusal(int size) throws IOException {
    need(size);
    List<String> fields =
        List.of(
            new String(ahead.array(), ahead.position() + HEADER, size - HEADER, UTF_8).split("\0"));
    String message =
        fields.stream().filter(field -> field.startsWith("M")).findFirst().orElse("M").substring(1);
    socket.close();
    if (fields.contains("VERROR")) {
      onRefusal.accept(message);
    }
    return new IOException("nothing was run, because the session's reset failed: " + message);
  }

  private void need(int count) throws IOException {
    if (count > BUFFER) {
      throw new IOException("the reply to the session's reset is not PostgreSQL's");
    }
    while (ahead.remaining() < count) {
      ahead.compact().flip();
      int read = in.read(ahead.array(), ahead.limit(), BUFFER - ahead.limit());
      if (read < 0) {
        throw new EOFException("the server closed the connection");
      }
      ahead.limit(ahead.limit() + read);
    }
  }
}
