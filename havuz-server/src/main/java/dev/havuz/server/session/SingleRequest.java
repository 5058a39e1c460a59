package dev.havuz.server.session;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BodyReader;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.catalog.Catalog;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.net.Inbox;
import org.jspecify.annotations.Nullable;

/**
 * The request at the front of a client's input, if it is all there and runs just one SQL text: a
 * Query, or {@code [Parse] [Describe] Bind [Describe] Execute Sync} on the unnamed portal. Knowing
 * that much in advance lets Havuz choose a backend for it, batch it, or answer it alone.
 *
 * @param size in bytes
 * @param name of the statement; null for a Query
 * @param parses whether the request makes the statement
 * @param values the offset in the request of what follows the names in its Bind
 * @param maxRows as in its Execute, where 0 is all
 */
record SingleRequest(
    int size,
    Statement statement,
    @Nullable String name,
    boolean parses,
    boolean describesStatement,
    boolean describesPortal,
    int values,
    int valuesEnd,
    int maxRows) {

  /** Larger requests take the ordinary way. */
  private static final int MAX_SIZE = 64 * 1024;

  static @Nullable SingleRequest peek(Inbox in, Frame frame, SessionState state, Catalog catalog) {
    try {
      return new Reader(in, frame, state, catalog).read();
    } catch (ProtocolException malformed) {
      return null;
    }
  }

  Scan scan() {
    return statement.scan;
  }

  String sql() {
    return requireNonNull(statement.definition()).sql();
  }

  boolean isQuery() {
    return name == null;
  }

  /** Reads the rest of its Bind. It must be no Query. */
  BodyReader values(Inbox in) {
    return new BodyReader().over(in.buffer(), in.index() + values, in.index() + valuesEnd);
  }

  /** Does to the client's statements what a successful run of the request does. */
  void applyTo(Statements statements) {
    if (name == null) {
      statements.set("", null);
    } else if (parses) {
      statements.set(name, statement);
    }
  }

  private static final class Reader {
    private final Inbox in;
    private final Frame frame;
    private final SessionState state;
    private final Catalog catalog;
    private int offset;
    private int maxRows;

    Reader(Inbox in, Frame frame, SessionState state, Catalog catalog) {
      this.in = in;
      this.frame = frame;
      this.state = state;
      this.catalog = catalog;
    }

    @Nullable SingleRequest read() {
      if (take(FrontendMessage.QUERY)) {
        BodyReader body = frame.body();
        Statement statement =
            Statement.of(body.stringBytes(), Definition.NO_PARAMETERS, state.dialect(), catalog);
        return body.remaining() > 0
            ? null
            : new SingleRequest(offset, statement, null, false, false, true, 0, 0, 0);
      }
      String parsed = null;
      Statement statement = null;
      if (take(FrontendMessage.PARSE)) {
        BodyReader body = frame.body();
        parsed = body.wireString();
        statement = Statement.read(body, state.dialect(), catalog);
      }
      String described =
          take(FrontendMessage.DESCRIBE) ? described(FrontendMessage.STATEMENT) : null;
      if (!take(FrontendMessage.BIND)) {
        return null;
      }
      BodyReader bind = frame.body();
      String portal = bind.wireString();
      String name = bind.wireString();
      int valuesEnd = offset;
      int values = valuesEnd - bind.remaining();
      boolean describesPortal = take(FrontendMessage.DESCRIBE);
      boolean fits =
          portal.isEmpty()
              && name.length() <= Wire.NAME_LIMIT
              && (parsed == null
                  || (parsed.equals(name)
                      && (name.isEmpty() || state.statements.get(name) == null)))
              && (described == null || described.equals(name))
              && (!describesPortal || described(FrontendMessage.PORTAL).isEmpty())
              && executes()
              && take(FrontendMessage.SYNC)
              && frame.size() == Frame.HEADER_SIZE;
      statement = statement == null ? state.statements.get(name) : statement;
      return fits && statement != null && statement.definition() != null
          ? new SingleRequest(
              offset,
              statement,
              name,
              parsed != null,
              described != null,
              describesPortal,
              values,
              valuesEnd,
              maxRows)
          : null;
    }

    private boolean executes() {
      if (!take(FrontendMessage.EXECUTE)) {
        return false;
      }
      BodyReader body = frame.body();
      boolean unnamed = body.wireString().isEmpty();
      maxRows = body.int32();
      return unnamed && body.remaining() == 0;
    }

    private String described(byte kind) {
      BodyReader body = frame.body();
      boolean fits = body.int8() == kind;
      String name = body.wireString();
      if (!fits || body.remaining() > 0) {
        throw new ProtocolException("not the Describe of a single request");
      }
      return name;
    }

    private boolean take(byte type) {
      boolean found =
          frame.pointAt(in.buffer(), in.index() + offset)
              && frame.type() == type
              && frame.present() == frame.size()
              && offset + frame.size() <= MAX_SIZE;
      offset += found ? frame.size() : 0;
      return found;
    }
  }
}
