package dev.havuz.server.admin;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.BackendMessage.Column;
import dev.havuz.pgwire.Wire;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The result of a SHOW: each column is named once, beside how its value is found. */
final class Table<R> {
  private static final int TEXT = 25;
  private static final int INT4 = 23;
  private static final int NUMERIC = 1700;

  private final List<R> rows;
  private final List<Column> columns = new ArrayList<>();
  private final List<Cell<R>> cells = new ArrayList<>();
  private @Nullable Map<String, ?> lastRow;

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

  /** Adds a row that is given by column name. What it leaves out is NULL, or 0 for a number. */
  Table<R> endingWith(Map<String, ?> row) {
    lastRow = row;
    return this;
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
    if (lastRow != null) {
      List<@Nullable String> values = new ArrayList<>();
      for (Column column : columns) {
        values.add(
            Objects.toString(lastRow.get(column.name()), column.typeOid() == TEXT ? null : "0"));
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
