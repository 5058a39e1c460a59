package dev.havuz.server.e2e;

import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.describePortal;
import static dev.havuz.testkit.wire.Frontend.execute;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.sync;

import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.WireClient;

/** The ways in which drivers run a statement, here with a number for {@code $1}. */
enum Protocol {
  SIMPLE,
  UNNAMED,
  /** Unnamed, and asking for one row only. */
  FIRST_ROW,
  PREPARED;

  /** Does what must be done once on a connection before the statement can be requested. */
  void prepare(WireClient client, String sql) {
    if (this == PREPARED) {
      client.request(parse(name(sql), sql), sync()).orThrow();
    }
  }

  Bytes request(String sql, int value) {
    String text = Integer.toString(value);
    return switch (this) {
      case SIMPLE -> query(sql.replace("$1", text));
      case UNNAMED, FIRST_ROW -> Bytes.concat(parse("", sql), call("", text));
      case PREPARED -> call(name(sql), text);
    };
  }

  private Bytes call(String name, String value) {
    return Bytes.concat(
        bind("", name, value), describePortal(""), execute("", this == FIRST_ROW ? 1 : 0), sync());
  }

  private static String name(String sql) {
    return "s" + sql.hashCode();
  }
}
