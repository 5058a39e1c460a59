package dev.havuz.server.admin;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.BackendMessage.Column;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The result of a SHOW: each column is named once, beside how its value is found. */
final class Table<R> {
  /** Finds a column's value in a row. */
  interface Cell<R> {
    @Nullable Object of(R row);
  }

  private record Field<R>(String name, ColumnType type, Cell<R> cell) {}

  private final CompletableFuture<List<R>> found;
  private final List<Field<R>> fields = new ArrayList<>();
  private @Nullable Map<String, ?> lastRow;

  Table(List<R> rows) {
    this(CompletableFuture.completedFuture(rows));
  }

  /** A table whose rows may not be read until it is {@link #ready}. */
  Table(CompletableFuture<List<R>> rows) {
    this.found = rows;
  }

  /** A table of one text. */
  static Table<?> of(String name, String value) {
    return new Table<>(List.of(value)).text(name, row -> row);
  }

  /** A table with a name and a value in each row. */
  static Table<?> of(Map<String, ?> pairs, String nameColumn, String valueColumn, ColumnType type) {
    return new Table<>(List.copyOf(pairs.keySet()))
        .text(nameColumn, name -> name)
        .add(valueColumn, type, pairs::get);
  }

  Table<R> text(String name, Cell<R> cell) {
    return add(name, ColumnType.TEXT, cell);
  }

  Table<R> integer(String name, Cell<R> cell) {
    return add(name, ColumnType.INT4, cell);
  }

  Table<R> add(String name, ColumnType type, Cell<R> cell) {
    fields.add(new Field<>(name, type, cell));
    return this;
  }

  /** Adds a row that is given by column name. What it leaves out is NULL, or 0 for a number. */
  Table<R> endingWith(Map<String, ?> row) {
    lastRow = row;
    return this;
  }

  CompletableFuture<?> ready() {
    return found;
  }

  /** Each row by column name: a number, a string or null. Blocks until the table is ready. */
  List<Map<String, @Nullable Object>> records() {
    List<Map<String, @Nullable Object>> records = new ArrayList<>();
    for (int index = 0; index < size(); index++) {
      Map<String, @Nullable Object> record = new LinkedHashMap<>();
      for (Field<R> field : fields) {
        Object value = value(field, index);
        record.put(
            field.name(),
            value != null && field.type() == ColumnType.TEXT ? value.toString() : value);
      }
      records.add(record);
    }
    return records;
  }

  int size() {
    return found.join().size() + (lastRow == null ? 0 : 1);
  }

  /** Whether a Bind may ask for these result formats. */
  boolean takes(List<Integer> formats) {
    return (formats.size() <= 1 || formats.size() == fields.size())
        && formats.stream().allMatch(format -> format <= 1);
  }

  void describe(ByteBuf out, List<Integer> formats) {
    List<Column> columns = fields.stream().map(field -> field.type().column(field.name())).toList();
    BackendMessage.rowDescription(out, columns, column -> format(formats, column));
  }

  void writeRow(ByteBuf out, int index, List<Integer> formats) {
    List<@Nullable String> values = new ArrayList<>();
    for (Field<R> field : fields) {
      Object value = value(field, index);
      boolean binary = format(formats, values.size()) == 1;
      values.add(value == null ? null : field.type().encode(value, binary));
    }
    BackendMessage.dataRow(out, values);
  }

  private @Nullable Object value(Field<R> field, int index) {
    List<R> rows = found.join();
    return index < rows.size() ? field.cell().of(rows.get(index)) : inLastRow(field);
  }

  private @Nullable Object inLastRow(Field<R> field) {
    Object value = requireNonNull(lastRow).get(field.name());
    return value != null || field.type() == ColumnType.TEXT ? value : Integer.valueOf(0);
  }

  private static int format(List<Integer> formats, int column) {
    return formats.isEmpty() ? 0 : formats.get(formats.size() == 1 ? 0 : column);
  }
}
