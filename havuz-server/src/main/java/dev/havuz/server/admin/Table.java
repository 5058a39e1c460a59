package dev.havuz.server.admin;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.BackendMessage.Column;
import dev.havuz.pgwire.Wire;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The result of a SHOW: each column is named once, beside how its value is found. */
final class Table<R> {
  private static final int TEXT = 25;
  private static final int INT4 = 23;
  private static final int NUMERIC = 1700;

  private final List<R> rows;
  private final List<Column> columns = new ArrayList<>();
  private final List<Cell<R>> cells = new ArrayList<>();

  /** Finds a column's value in a row. */
  interface Cell<R> {
    @Nullable Object of(R row);
  }

  Table(List<R> rows) {
    this.rows = rows;
  }

  Table<R> text(String name, Cell<R> cell) {
    return add(new Column(name, TEXT, -1), cell);
  }

  Table<R> integer(String name, Cell<R> cell) {
    return add(new Column(name, INT4, Integer.BYTES), cell);
  }

  Table<R> numeric(String name, Cell<R> cell) {
    return add(new Column(name, NUMERIC, -1), cell);
  }

  void writeTo(ByteBuf out) {
    BackendMessage.rowDescription(out, columns, 0);
    for (R row : rows) {
      List<@Nullable String> values = new ArrayList<>();
      for (Cell<R> cell : cells) {
        Object value = cell.of(row);
        values.add(value == null ? null : Wire.fromText(value.toString()));
      }
      BackendMessage.dataRow(out, values);
    }
  }

  private Table<R> add(Column column, Cell<R> cell) {
    columns.add(column);
    cells.add(cell);
    return this;
  }
}
