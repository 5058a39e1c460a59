package dev.havuz.server.backend;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/**
 * PostgreSQL's habits as far as the ledger must know them. The body of each answer is the id of the
 * message that it answers, but for ReadyForQuery.
 */
final class ModelServer {
  /** What running a message does. */
  enum Effect {
    NONE,
    FAIL,
    ROWS,
    BEGIN,
    COMMIT,
    COPY_IN,
    COPY_OUT
  }

  /** A client's message, by its type byte. */
  record Message(char type, int id, Effect effect) {}

  /** What has been flushed. */
  final ByteBuf sent = Unpooled.buffer();

  private final ByteBuf buffered = Unpooled.buffer();
  private char status = 'I';
  private boolean skipping;
  private Message copy;

  void take(Message message) {
    if (copy != null) {
      continueCopy(message);
    } else if (message.type() == 'S') {
      skipping = false;
      ready();
    } else if (!skipping) {
      switch (message.type()) {
        case 'H' -> flush();
        case 'P' -> answer(message, "1");
        case 'B' -> answer(message, "2");
        case 'C' -> answer(message, "3");
        case 'D' -> answer(message, message.effect() == Effect.ROWS ? "tT" : "n");
        case 'F' -> answer(message, "V");
        case 'E', 'Q' -> run(message);
        default -> {
          // What is left of a COPY that has failed is ignored.
        }
      }
    }
  }

  private void run(Message message) {
    Effect effect = message.effect();
    if (effect == Effect.FAIL || (status == 'E' && effect != Effect.COMMIT)) {
      fail(message);
    } else if (effect == Effect.COPY_IN) {
      copy = message;
      write(message, "G");
      flush();
    } else {
      status = effect == Effect.BEGIN ? 'T' : effect == Effect.COMMIT ? 'I' : status;
      answer(
          message,
          switch (effect) {
            case ROWS -> message.type() == 'Q' ? "TDNDC" : "DDs";
            case COPY_OUT -> "HddcC";
            default -> "C";
          });
    }
  }

  private void continueCopy(Message message) {
    Message running = copy;
    if ("dcfSH".indexOf(message.type()) < 0) {
      throw new AssertionError(message + " was sent into a COPY");
    } else if (message.type() == 'f' || message.effect() == Effect.FAIL) {
      copy = null;
      fail(running);
    } else if (message.type() == 'c') {
      copy = null;
      answer(running, "C");
    }
  }

  private void answer(Message message, String types) {
    if (message.effect() == Effect.FAIL) {
      fail(message);
      return;
    }
    write(message, types);
    if (isSimple(message)) {
      ready();
    }
  }

  private void fail(Message message) {
    status = status == 'I' ? 'I' : 'E';
    write(message, "E");
    flush();
    if (isSimple(message)) {
      ready();
    } else {
      skipping = true;
    }
  }

  private static boolean isSimple(Message message) {
    return message.type() == 'Q' || message.type() == 'F';
  }

  private void write(Message message, String types) {
    types.chars().forEach(type -> buffered.writeByte(type).writeInt(8).writeInt(message.id()));
  }

  private void ready() {
    buffered.writeByte('Z').writeInt(5).writeByte(status);
    flush();
  }

  private void flush() {
    sent.writeBytes(buffered);
  }
}
