package dev.havuz.server.admin;

import dev.havuz.pgwire.Wire;
import dev.havuz.server.catalog.Queries;
import dev.havuz.server.client.Client;
import dev.havuz.server.monitor.Advice;
import dev.havuz.server.monitor.Holder;
import dev.havuz.server.monitor.Leak;
import dev.havuz.server.monitor.PoolWatch;
import java.util.List;
import java.util.function.Function;

/** SHOW HOLDERS, LEAKS, QUERIES and ADVICE. */
final class MonitorViews {
  private static final int NANOS_PER_MICRO = 1000;

  private MonitorViews() {}

  static Table<?> holders(PoolWatch monitor) {
    return who(monitor.holders(), holder -> holder)
        .text("state", holder -> holder.loan().state())
        .add("age_ms", ColumnType.INT8, holder -> holder.age().toMillis())
        .text("pin_reason", holder -> holder.pin() == null ? null : holder.pin().reason())
        .integer("pin_age", holder -> holder.pinAge() == null ? null : holder.pinAge().toSeconds())
        .text("statement", holder -> holder.loan().statement());
  }

  static Table<?> leaks(PoolWatch monitor) {
    return who(monitor.leaks(), Leak::holder)
        .text("reason", Leak::reason)
        .integer("age", leak -> leak.age().toSeconds())
        .text("statement", leak -> leak.holder().loan().statement());
  }

  static Table<?> queries(Queries queries) {
    return new Table<>(queries.totals())
        .text("statement", total -> Wire.toText(total.text()))
        .add("calls", ColumnType.INT8, Queries.Total::calls)
        .add("total_time", ColumnType.INT8, total -> total.nanos() / NANOS_PER_MICRO)
        .add(
            "avg_time",
            ColumnType.INT8,
            total -> total.nanos() / Math.max(1, total.calls()) / NANOS_PER_MICRO)
        .add("max_time", ColumnType.INT8, total -> total.maxNanos() / NANOS_PER_MICRO)
        .text("slowest_in", Queries.Total::slowestIn)
        .text("kind", total -> total.read() ? "read" : "other")
        .text("inert", total -> total.inert() == null ? null : ProcessViews.yesOrNo(total.inert()));
  }

  static Table<?> advice(PoolWatch monitor) {
    return new Table<>(monitor.advice())
        .text("database", Advice::database)
        .text("user", Advice::user)
        .text("finding", Advice::kind)
        .text("evidence", Advice::evidence)
        .text("fix", advice -> advice.kind().fix());
  }

  private static <R> Table<R> who(List<R> rows, Function<R, Holder> holder) {
    Function<R, Client> client = holder.andThen(Holder::client);
    return new Table<>(rows)
        .integer("id", row -> client.apply(row).id())
        .text("database", row -> client.apply(row).database())
        .text("user", row -> client.apply(row).user())
        .text("addr", row -> client.apply(row).connection().remote().host())
        .integer("port", row -> client.apply(row).connection().remote().port())
        .text("application_name", row -> holder.apply(row).loan().applicationName())
        .integer("remote_pid", row -> holder.apply(row).loan().backend().pid());
  }
}
