package dev.havuz.server.config;

import java.util.function.Function;

/**
 * How values of one kind are read and shown. Faults do not repeat the text, which may have run
 * together with a password.
 *
 * @param label what the reference calls the kind
 */
record ValueType<T>(String label, Parser<Value<T>> parser) {
  interface Parser<T> {
    T parse(String text) throws InvalidValue;
  }

  /** A value, and what SHOW CONFIG prints for it. */
  record Value<T>(T value, String shown) {}

  /** A kind that is shown as it was written. */
  static <T> ValueType<T> verbatim(String label, Parser<T> parser) {
    return new ValueType<>(label, text -> new Value<>(parser.parse(text), text));
  }

  /** A kind that is shown in one spelling, however it was written. */
  static <T> ValueType<T> canonical(String label, Parser<T> parser, Function<T, String> format) {
    return new ValueType<>(
        label,
        text -> {
          T value = parser.parse(text);
          return new Value<>(value, format.apply(value));
        });
  }

  Value<T> parse(String text) throws InvalidValue {
    return parser.parse(text);
  }
}
