package dev.havuz.server.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.havuz.testkit.wire.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A script's own message, read back for the transcript and for intruders to imitate. */
record SentMessage(char type, String body) {
  private static final int HEADER_BYTES = 5;
  private static final int MAX_READ_BYTES = 1 << 20;
  private static final Map<Character, String> NAMES =
      Map.ofEntries(
          Map.entry('B', "Bind"),
          Map.entry('C', "Close"),
          Map.entry('D', "Describe"),
          Map.entry('E', "Execute"),
          Map.entry('F', "FunctionCall"),
          Map.entry('H', "Flush"),
          Map.entry('P', "Parse"),
          Map.entry('Q', "Query"),
          Map.entry('S', "Sync"),
          Map.entry('X', "Terminate"),
          Map.entry('c', "CopyDone"),
          Map.entry('d', "CopyData"),
          Map.entry('f', "CopyFail"));

  static List<SentMessage> split(Bytes bytes) {
    if (bytes.length() > MAX_READ_BYTES) {
      return List.of(unread(bytes.length()));
    }
    List<SentMessage> messages = new ArrayList<>();
    ByteBuffer in = ByteBuffer.wrap(toArray(bytes));
    while (startsWithWholeMessage(in)) {
      char type = (char) in.get();
      byte[] body = new byte[in.getInt() - 4];
      in.get(body);
      messages.add(new SentMessage(type, new String(body, UTF_8)));
    }
    if (in.hasRemaining()) {
      messages.add(unread(in.remaining()));
    }
    return messages;
  }

  /** One of the strings that the body starts with: of a Parse, the name and then the text. */
  String string(int index) {
    String[] strings = body.split("\0", -1);
    return index < strings.length ? strings[index] : "";
  }

  @Override
  public String toString() {
    String name = NAMES.getOrDefault(type, String.valueOf(type));
    return (name + " " + Transcript.shorten(body.replaceAll("\\p{Cntrl}+", " ").strip())).strip();
  }

  private static SentMessage unread(long length) {
    return new SentMessage('?', length + " bytes");
  }

  private static boolean startsWithWholeMessage(ByteBuffer in) {
    if (in.remaining() < HEADER_BYTES) {
      return false;
    }
    int length = in.getInt(in.position() + 1);
    return length >= 4 && length < in.remaining();
  }

  private static byte[] toArray(Bytes bytes) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try {
      bytes.writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }
}
