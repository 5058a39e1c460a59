package dev.havuz.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Statements as PostgreSQL's messages, between a BEGIN and a COMMIT and with no Sync. A request can
 * follow them at once: it cannot undo them, and the server skips it if one of them fails.
 */
final class Fence {
  /** Or the last borrower's default isolation would apply. */
  private static final String BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED";

  private static final int HEADER = 5;
  private static final byte[] SYNC = {'S', 0, 0, 0, 4};

  /** A statement, and the text for each {@code ?} in it. */
  record Step(String sql, List<String> values) {
    Step(String sql) {
      this(sql, List.of());
    }

    private String numbered() {
      String text = sql;
      for (int i = 1; i <= values.size(); i++) {
        text = text.replaceFirst("\\?", "\\$" + i);
      }
      return text;
    }
  }

  private final byte[] preparing;
  private final byte[] prepared;
  private final int statements;
  private boolean isPrepared;

  Fence(List<Step> work) {
    List<Step> steps = new ArrayList<>(work);
    steps.add(0, new Step(BEGIN));
    steps.add(new Step("COMMIT"));
    statements = steps.size();
    preparing = encode(steps, true);
    prepared = encode(steps, false);
  }

  int statements() {
    return statements;
  }

  /** Has the statements prepared again, since the server may have lost them. */
  void unprepare() {
    isPrepared = false;
  }

  byte[] alone() {
    return before(SYNC, 0, SYNC.length);
  }

  byte[] before(byte[] request, int offset, int length) {
    byte[] fence = isPrepared ? prepared : preparing;
    isPrepared = true;
    return ByteBuffer.allocate(fence.length + length)
        .put(fence)
        .put(request, offset, length)
        .array();
  }

  /**
   * Whether a request may follow in the same write. It must be whole, so that the server answers,
   * and have no Sync before its end, since that is as far as a failure skips.
   */
  static boolean guards(byte[] request, int offset, int length) {
    ByteBuffer messages = ByteBuffer.wrap(request, offset, length);
    while (messages.remaining() >= HEADER) {
      byte type = messages.get();
      int body = messages.getInt() - Integer.BYTES;
      if (body == messages.remaining()) {
        return type == 'S' || type == 'Q';
      }
      if (type == 'S' || body < 0 || body > messages.remaining()) {
        return false;
      }
      messages.position(messages.position() + body);
    }
    return false;
  }

  /** Each Parse comes after the statements before it have run, and so sees a clean session. */
  private static byte[] encode(List<Step> steps, boolean prepare) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int i = 0; i < steps.size(); i++) {
      Step step = steps.get(i);
      byte[] name = ("havuz_reset_" + i + '\0').getBytes(UTF_8);
      if (prepare) {
        write(out, 'C', new byte[] {'S'}, name);
        write(out, 'P', name, (step.numbered() + '\0').getBytes(UTF_8), new byte[2]);
      }
      write(out, 'B', new byte[1], name, new byte[2], parameters(step.values), new byte[2]);
      write(out, 'E', new byte[1], new byte[4]);
    }
    return out.toByteArray();
  }

  private static byte[] parameters(List<String> values) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(ByteBuffer.allocate(2).putShort((short) values.size()).array());
    for (String value : values) {
      byte[] text = value.getBytes(UTF_8);
      out.writeBytes(ByteBuffer.allocate(4 + text.length).putInt(text.length).put(text).array());
    }
    return out.toByteArray();
  }

  private static void write(ByteArrayOutputStream out, char type, byte[]... parts) {
    int length = Integer.BYTES;
    for (byte[] part : parts) {
      length += part.length;
    }
    out.writeBytes(ByteBuffer.allocate(HEADER).put((byte) type).putInt(length).array());
    for (byte[] part : parts) {
      out.writeBytes(part);
    }
  }
}
