package dev.havuz.testkit.wire;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/**
 * Blocking streams whose every wait has a limit. A plain socket has none for writes, and a Unix
 * socket none at all. One thread may read while another writes.
 */
final class TimedSocket implements AutoCloseable {
  private final SocketChannel channel;
  private volatile Duration timeout;

  TimedSocket(SocketAddress address, Duration timeout) throws IOException {
    this.timeout = timeout;
    if (address instanceof InetSocketAddress) {
      channel = SocketChannel.open().setOption(StandardSocketOptions.TCP_NODELAY, true);
      channel.socket().connect(address, (int) timeout.toMillis());
    } else {
      channel = SocketChannel.open(address);
    }
    channel.configureBlocking(false);
  }

  void setTimeout(Duration timeout) {
    this.timeout = timeout;
  }

  InputStream input() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        return readSome(ByteBuffer.wrap(bytes, offset, length));
      }
    };
  }

  OutputStream output() {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        writeAll(ByteBuffer.wrap(new byte[] {(byte) value}));
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        writeAll(ByteBuffer.wrap(bytes, offset, length));
      }
    };
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  private int readSome(ByteBuffer buffer) throws IOException {
    try {
      int count;
      while ((count = channel.read(buffer)) == 0 && buffer.hasRemaining()) {
        await(SelectionKey.OP_READ, "read");
      }
      return count;
    } catch (SocketException reset) {
      // Whether a close comes as a reset depends only on what the peer had left unread.
      return -1;
    }
  }

  private void writeAll(ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      if (channel.write(buffer) == 0) {
        await(SelectionKey.OP_WRITE, "write");
      }
    }
  }

  private void await(int operation, String verb) throws IOException {
    try (Selector selector = Selector.open()) {
      channel.register(selector, operation);
      if (selector.select(timeout.toMillis()) == 0) {
        throw Thread.currentThread().isInterrupted()
            ? new InterruptedIOException()
            : new SocketTimeoutException(
                "could not " + verb + " for " + timeout.toMillis() + " ms");
      }
    }
  }
}
