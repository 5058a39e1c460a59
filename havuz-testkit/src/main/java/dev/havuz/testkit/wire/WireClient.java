package dev.havuz.testkit.wire;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/**
 * One blocking connection that speaks the PostgreSQL protocol message by message. A wait that
 * passes the timeout throws {@link UncheckedIOException}. One thread may send while another reads.
 */
public final class WireClient implements AutoCloseable {
  private static final int BUFFER_BYTES = 64 * 1024;

  private final SocketAddress address;
  private final Duration timeout;
  private final TimedSocket socket;
  private final DataInputStream in;
  private final OutputStream out;
  private final Map<String, String> parameters = new TreeMap<>();
  private Reply greeting = new Reply(List.of());
  private int pid;
  private byte[] cancelKey = new byte[0];

  private WireClient(SocketAddress address, Duration timeout, IntSupplier fragmentSizes) {
    this.address = address;
    this.timeout = timeout;
    this.socket = unchecked(() -> new TimedSocket(address, timeout));
    this.in = new DataInputStream(new BufferedInputStream(socket.input(), BUFFER_BYTES));
    this.out =
        new BufferedOutputStream(
            new FragmentingStream(socket.output(), fragmentSizes), BUFFER_BYTES);
  }

  /** Prepares a connection to a port on loopback. */
  public static Builder tcp(int port) {
    return new Builder(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
  }

  /** Prepares a connection to the Unix socket that libpq would use for this folder and port. */
  public static Builder unix(Path directory, int port) {
    return new Builder(UnixDomainSocketAddress.of(directory.resolve(".s.PGSQL." + port)));
  }

  /** Sends the messages in one write, if they fit in 64 KiB and fragmenting is off. */
  public void send(Bytes... messages) {
    try {
      Bytes.concat(messages).writeTo(out);
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads one byte, such as the answer to an SSLRequest, or -1 at the end of the connection. */
  public int readByte() {
    return unchecked(in::read);
  }

  /** Reads one message, or nothing at the end of the connection. */
  public Optional<BackendMessage> read() {
    int type = readByte();
    if (type < 0) {
      return Optional.empty();
    }
    BackendMessage message = unchecked(() -> BackendMessage.read((char) type, in));
    remember(message);
    return Optional.of(message);
  }

  /** Reads up to the next ReadyForQuery or the end of the connection. */
  public Reply readReply() {
    return readReply(message -> {});
  }

  /** Sends the messages and reads one reply. */
  public Reply request(Bytes... messages) {
    send(messages);
    return readReply();
  }

  public Reply query(String sql) {
    return request(Frontend.query(sql));
  }

  /** Cancels whatever this connection runs. */
  public void cancel() {
    cancel(pid, cancelKey);
  }

  /** Sends a CancelRequest on a new connection, and waits for the server to close that. */
  public void cancel(int pid, byte[] key) {
    try (WireClient canceller = new WireClient(address, timeout, FragmentingStream.whole())) {
      Reply reply = canceller.request(Frontend.cancelRequest(pid, key));
      if (!reply.messages().isEmpty()) {
        throw new IllegalStateException("a CancelRequest was answered: " + reply);
      }
    }
  }

  /** Asserts that a step does not end for this long. Other steps keep their usual patience. */
  public void assertStalls(Duration period, Runnable step) {
    socket.setTimeout(period);
    try {
      step.run();
      throw new AssertionError("it did not stall");
    } catch (UncheckedIOException e) {
      if (!(e.getCause() instanceof SocketTimeoutException)) {
        throw e;
      }
    } finally {
      socket.setTimeout(timeout);
    }
  }

  /** Everything that the server sent during the login. */
  public Reply greeting() {
    return greeting;
  }

  /** The latest value of each parameter that the server has reported. */
  public Map<String, String> parameters() {
    return new TreeMap<>(parameters);
  }

  public int pid() {
    return pid;
  }

  public byte[] cancelKey() {
    return cancelKey.clone();
  }

  /** Drops the connection. To leave politely, send {@link Frontend#terminate} first. */
  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Reply readReply(Consumer<BackendMessage> observer) {
    List<BackendMessage> messages = new ArrayList<>();
    for (Optional<BackendMessage> next = read(); next.isPresent(); next = read()) {
      messages.add(next.get());
      observer.accept(next.get());
      if (next.get().type() == 'Z') {
        break;
      }
    }
    return new Reply(messages);
  }

  private void logIn(Bytes startup, Authenticator authenticator) {
    send(startup);
    greeting =
        readReply(
            message -> {
              if (message.type() == 'R') {
                authenticator.answer(message.body()).ifPresent(this::send);
              }
            });
  }

  private void remember(BackendMessage message) {
    if (message.type() == 'S') {
      BodyReader body = message.body();
      parameters.put(body.cstring(), body.cstring());
    } else if (message.type() == 'K') {
      BodyReader body = message.body();
      pid = body.int32();
      cancelKey = body.rest();
    }
  }

  private interface Io<T> {
    T call() throws IOException;
  }

  private static <T> T unchecked(Io<T> io) {
    try {
      return io.call();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Where and as whom to connect. It may be used for many connections. */
  public static final class Builder {
    private final SocketAddress address;
    private final Map<String, String> startup = new LinkedHashMap<>();
    private String password = "";
    private int protocol = Frontend.PROTOCOL_3_0;
    private Duration timeout = Duration.ofSeconds(60);
    private IntSupplier fragmentSizes = FragmentingStream.whole();

    private Builder(SocketAddress address) {
      this.address = address;
    }

    public Builder user(String user) {
      return parameter("user", user);
    }

    public Builder database(String database) {
      return parameter("database", database);
    }

    /** Sets a parameter of the startup packet. */
    public Builder parameter(String name, String value) {
      startup.put(name, value);
      return this;
    }

    /** Sets the password for cleartext, md5 or SCRAM, whichever the server asks for. */
    public Builder password(String password) {
      this.password = password;
      return this;
    }

    public Builder protocol(int version) {
      this.protocol = version;
      return this;
    }

    /** Limits each wait for the socket. */
    public Builder timeout(Duration timeout) {
      this.timeout = timeout;
      return this;
    }

    /** Splits every write, those of the login too, into pieces of the supplied sizes. */
    public Builder fragment(IntSupplier sizes) {
      this.fragmentSizes = sizes;
      return this;
    }

    /** Opens the socket and sends nothing. */
    public WireClient open() {
      return new WireClient(address, timeout, fragmentSizes);
    }

    /** Logs in, and throws {@link ServerError} if the server refuses. */
    public WireClient connect() {
      return logIn(Reply::orThrow);
    }

    /** Tries to log in. {@link WireClient#greeting} tells how it went. */
    public WireClient attempt() {
      return logIn(greeting -> {});
    }

    private WireClient logIn(Consumer<Reply> check) {
      WireClient client = open();
      try {
        client.logIn(
            Frontend.startup(protocol, startup),
            new Authenticator(startup.getOrDefault("user", ""), password));
        check.accept(client.greeting);
        return client;
      } catch (RuntimeException e) {
        client.close();
        throw e;
      }
    }
  }
}
