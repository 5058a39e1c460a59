package dev.havuz.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** Reads the fields of one message in order. */
public final class BodyReader {
  private final ByteBuffer body;

  BodyReader(byte[] body) {
    this.body = ByteBuffer.wrap(body);
  }

  public int int8() {
    return Byte.toUnsignedInt(body.get());
  }

  public int int16() {
    return body.getShort();
  }

  public int int32() {
    return body.getInt();
  }

  public byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    body.get(bytes);
    return bytes;
  }

  public byte[] rest() {
    return bytes(body.remaining());
  }

  public String cstring() {
    int length = 0;
    while (body.get(body.position() + length) != 0) {
      length++;
    }
    return new String(bytes(length + 1), 0, length, UTF_8);
  }
}
