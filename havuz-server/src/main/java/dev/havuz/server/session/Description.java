package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.Frame;
import org.jspecify.annotations.Nullable;

/** Gathers the answer to a Describe of a statement, or of a portal made from it. */
final class Description {
  private @Nullable String parameterTypes;
  private @Nullable String shape;

  void take(Frame message) {
    switch (message.type()) {
      case BackendMessage.PARAMETER_DESCRIPTION ->
          parameterTypes = new String(message.body().rest(), ISO_8859_1);
      case BackendMessage.ROW_DESCRIPTION -> shape = BackendMessage.resultShape(message.body());
      case BackendMessage.NO_DATA -> shape = Definition.NO_ROWS;
      default -> {}
    }
  }

  /** The definition with what the server has said, which must be complete. */
  Definition of(Definition definition) {
    return definition.describedAs(
        parameterTypes == null ? definition.parameterTypes() : parameterTypes,
        requireNonNull(shape));
  }
}
