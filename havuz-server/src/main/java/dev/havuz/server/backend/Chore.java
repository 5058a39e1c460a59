package dev.havuz.server.backend;

import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.List;

/**
 * The statements that Havuz runs for itself, each prepared once on a backend. They run under
 * whatever {@code search_path} a client left, so every name in them is qualified.
 */
public enum Chore {
  /** Names its level, so that a default which a client left does not apply. */
  BEGIN("BEGIN ISOLATION LEVEL READ COMMITTED"),
  COMMIT("COMMIT"),
  /** Also resets the role, which RESET ALL does not. */
  RESET_IDENTITY("SET SESSION AUTHORIZATION DEFAULT"),
  RESET_SETTINGS("RESET ALL"),
  SET("SELECT pg_catalog.set_config($1, $2, false)"),
  CLOSE_CURSORS("CLOSE ALL"),
  UNLISTEN("UNLISTEN *"),
  DISCARD_TEMP("DISCARD TEMP"),
  DISCARD_SEQUENCES("DISCARD SEQUENCES"),
  DISCARD_PLANS("DISCARD PLANS"),
  DEALLOCATE_ALL("DEALLOCATE ALL"),
  /** No DISCARD resets the seed, which would let one client predict the next one's random(). */
  UNLOCK_AND_RESEED("SELECT pg_catalog.pg_advisory_unlock_all(), pg_catalog.setseed($1)"),
  /** Fails if a function left a PREPARE behind, perhaps even under one of our names. */
  CHECK_STATEMENTS(
      "SELECT pg_catalog.int4in(pg_catalog.textout(pg_catalog.textcat('left behind: ', name)))"
          + " FROM pg_catalog.pg_prepared_statements WHERE from_sql");

  final String sql;
  final String statement;

  @SuppressWarnings("ImmutableEnumChecker") // Read-only, and only ever copied from.
  private final byte[] call;

  Chore(String sql) {
    this.sql = sql;
    this.statement = OwnNames.PREFIX + Wire.lowerAscii(name());
    ByteBuf encoded = Unpooled.buffer();
    encodeCall(encoded, List.of());
    this.call = ByteBufUtil.getBytes(encoded);
    encoded.release();
  }

  /** Writes a Bind and an Execute on the unnamed portal. */
  void writeCall(ByteBuf out, List<String> parameters) {
    if (parameters.isEmpty()) {
      out.writeBytes(call);
    } else {
      encodeCall(out, parameters);
    }
  }

  private void encodeCall(ByteBuf out, List<String> parameters) {
    FrontendMessage.bind(out, "", statement, parameters);
    FrontendMessage.execute(out, "");
  }
}
