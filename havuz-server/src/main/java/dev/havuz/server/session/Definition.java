package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.benmanes.caffeine.cache.Interner;
import dev.havuz.pgwire.FrontendMessage;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that a client has been promised about a prepared statement. Clients whose definitions are
 * equal can share one statement on a backend. DDL that changes the result or a parameter's type
 * makes a fresh Parse give another definition, so old and new holders never meet.
 *
 * @param sql a wire string
 * @param parameterTypes their count and OIDs as on the wire: as declared, and once the statement
 *     has been described, as the server resolved them
 * @param shape of the result, or null until the statement has been described
 */
record Definition(String sql, String parameterTypes, @Nullable String shape, Dialect dialect) {
  /** The shape of a statement that returns no rows. */
  static final String NO_ROWS = "";

  static final String NO_PARAMETERS = "\0\0";

  private static final Set<Integer> TEXT_TYPES = Set.of(0, 25, 1043);
  private static final Interner<Definition> KNOWN = Interner.newWeakInterner();

  /** A thousand clients of one application hold the text once. */
  Definition intern() {
    return KNOWN.intern(this);
  }

  Definition describedAs(String resolvedTypes, String resultShape) {
    return new Definition(sql, resolvedTypes, resultShape, dialect);
  }

  /** Whether it has no more parameters than this, and each is text, varchar or left open. */
  boolean takesOnlyText(int count) {
    ByteBuffer types = ByteBuffer.wrap(parameterTypes.getBytes(ISO_8859_1));
    int declared = types.remaining() < Short.BYTES ? -1 : types.getShort();
    boolean fits = declared <= count && types.remaining() == declared * Integer.BYTES;
    while (fits && types.hasRemaining()) {
      fits = TEXT_TYPES.contains(types.getInt());
    }
    return fits;
  }

  void writeParse(ByteBuf out, String name) {
    FrontendMessage.parse(out, name, sql.getBytes(ISO_8859_1), parameterTypes.getBytes(ISO_8859_1));
  }
}
