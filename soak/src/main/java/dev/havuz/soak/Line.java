package dev.havuz.soak;

import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.ServerError;
import dev.havuz.testkit.wire.WireClient;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * A connection that sends SQL as a driver might, and tells a fault's effects from wrong answers.
 */
final class Line implements AutoCloseable {
  /** How long a cancel request may be on its way, through a relay that stalls. */
  private static final Duration CANCEL_REACH = Duration.ofSeconds(5);

  enum Protocol {
    SIMPLE,
    EXTENDED,
    PREPARED
  }

  /** An error that one of the injected faults explains. */
  static final class Setback extends RuntimeException {
    private final boolean fatal;

    private Setback(String message, boolean fatal) {
      super(message);
      this.fatal = fatal;
    }

    boolean isFatal() {
      return fatal;
    }
  }

  private final WireClient wire;
  private final Protocol protocol;
  private final Map<String, String> prepared = new HashMap<>();
  private int lastStatement;
  private char status = 'I';
  private volatile long cancelExpires = System.nanoTime();

  Line(WireClient.Builder login, Protocol protocol) {
    this.protocol = protocol;
    wire = login.attempt();
    try {
      check("login", wire.greeting());
    } catch (RuntimeException e) {
      wire.close();
      throw e;
    }
  }

  /** Runs one statement, whose parameters are $1 to $9. */
  Reply run(String sql, Object... parameters) {
    String[] values = Arrays.stream(parameters).map(String::valueOf).toArray(String[]::new);
    Bytes request =
        switch (protocol) {
          case SIMPLE -> Frontend.query(inline(sql, values));
          case EXTENDED -> Bytes.concat(Frontend.extended(sql, values), Frontend.sync());
          case PREPARED -> Bytes.concat(Frontend.run(prepare(sql), values), Frontend.sync());
        };
    return exchange(sql, request);
  }

  /** Runs SQL with the simple protocol. */
  Reply query(String sql) {
    return exchange(sql, Frontend.query(sql));
  }

  /** Sends SQL, and does not wait for its answer. */
  void start(String sql) {
    try {
      wire.send(Frontend.query(sql));
    } catch (UncheckedIOException e) {
      throw lost(sql, e);
    }
  }

  boolean inTransaction() {
    return status != 'I';
  }

  /** Safe for any thread. */
  void cancel() {
    cancelExpires = System.nanoTime() + CANCEL_REACH.toNanos();
    wire.cancel();
  }

  @Override
  public void close() {
    wire.close();
  }

  /** All connections use the same names, for different statements. */
  private String prepare(String sql) {
    return prepared.computeIfAbsent(
        sql,
        unknown -> {
          String name = "s" + ++lastStatement;
          exchange(sql, Bytes.concat(Frontend.parse(name, sql), Frontend.sync()));
          return name;
        });
  }

  private static String inline(String sql, String[] values) {
    String text = sql;
    for (int i = 0; i < values.length; i++) {
      text = text.replace("$" + (i + 1), "'" + values[i] + "'");
    }
    return text;
  }

  private Reply exchange(String sql, Bytes request) {
    try {
      return check(sql, wire.request(request));
    } catch (UncheckedIOException e) {
      throw lost(sql, e);
    }
  }

  private static RuntimeException lost(String sql, UncheckedIOException cause) {
    return cause.getCause() instanceof SocketTimeoutException
        ? new IllegalStateException(sql + " hangs", cause)
        : new Setback("connection closed", true);
  }

  private Reply check(String sql, Reply reply) {
    if (!reply.disconnected()) {
      status = reply.status();
    }
    Optional<ServerError> error = reply.error();
    if (error.isPresent() && isExplained(error.get())) {
      throw new Setback(
          error.get().severity() + " " + error.get().sqlState(), reply.disconnected());
    }
    if (error.isPresent() || reply.disconnected()) {
      throw new IllegalStateException(sql + " got " + reply);
    }
    return reply;
  }

  private boolean isExplained(ServerError error) {
    return switch (error.sqlState()) {
      case "57014" -> System.nanoTime() - cancelExpires < 0;
      case "57P01", "57P03", "08006", "40P01" -> true;
      case "08P01" -> error.field('M').startsWith("server conn crashed");
      default -> false;
    };
  }
}
