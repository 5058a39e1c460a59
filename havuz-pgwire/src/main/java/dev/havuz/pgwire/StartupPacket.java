package dev.havuz.pgwire;

import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a connection opens with. Unlike later messages, these have no type byte. */
public sealed interface StartupPacket {
  int PROTOCOL_3_0 = 3 << 16;
  int PROTOCOL_3_2 = PROTOCOL_3_0 | 2;

  /** PostgreSQL's own limit. */
  int MAX_SIZE = 10_004;

  void writeTo(ByteBuf out);

  /**
   * Consumes the packet at the front of {@code in}.
   *
   * @return null, with nothing consumed, if it is not complete yet
   */
  static @Nullable StartupPacket read(ByteBuf in) {
    if (in.readableBytes() < Integer.BYTES) {
      return null;
    }
    int start = in.readerIndex();
    int size = in.getInt(start);
    if (size < 2 * Integer.BYTES || size > MAX_SIZE) {
      throw new ProtocolException("invalid length of startup packet");
    }
    if (in.readableBytes() < size) {
      return null;
    }
    in.skipBytes(size);
    BodyReader body = new BodyReader().over(in, start + Integer.BYTES, start + size);
    int code = body.int32();
    return switch (code) {
      case Cancel.CODE -> new Cancel(CancelKey.read(body));
      case SslRequest.CODE -> new SslRequest();
      case GssRequest.CODE -> new GssRequest();
      default -> Startup.read(code, body);
    };
  }

  /** Asks for TLS. */
  record SslRequest() implements StartupPacket {
    private static final int CODE = 1234 << 16 | 5679;

    @Override
    public void writeTo(ByteBuf out) {
      out.writeInt(2 * Integer.BYTES).writeInt(CODE);
    }
  }

  /** Asks for GSSAPI encryption. */
  record GssRequest() implements StartupPacket {
    private static final int CODE = 1234 << 16 | 5680;

    @Override
    public void writeTo(ByteBuf out) {
      out.writeInt(2 * Integer.BYTES).writeInt(CODE);
    }
  }

  /** Asks to cancel what another connection is running. */
  record Cancel(CancelKey key) implements StartupPacket {
    private static final int CODE = 1234 << 16 | 5678;

    @Override
    public void writeTo(ByteBuf out) {
      int start = Wire.beginUntyped(out);
      key.writeTo(out.writeInt(CODE));
      Wire.end(out, start);
    }
  }

  /**
   * Asks for a session.
   *
   * @param parameters wire strings in the order given; none unless the major version is 3
   */
  record Startup(int version, Map<String, String> parameters) implements StartupPacket {
    public int major() {
      return version >>> 16;
    }

    public int minor() {
      return version & 0xffff;
    }

    private static Startup read(int version, BodyReader body) {
      Startup startup = new Startup(version, new LinkedHashMap<>());
      if (startup.major() == 3) {
        for (String name = string(body); !name.isEmpty(); name = string(body)) {
          startup.parameters.put(name, string(body));
        }
        if (body.remaining() > 0) {
          throw badLayout();
        }
      }
      return startup;
    }

    private static String string(BodyReader body) {
      if (!body.hasString()) {
        throw badLayout();
      }
      return body.wireString();
    }

    private static ProtocolException badLayout() {
      return new ProtocolException(
          "invalid startup packet layout: expected terminator as last byte");
    }

    @Override
    public void writeTo(ByteBuf out) {
      int start = Wire.beginUntyped(out);
      out.writeInt(version);
      parameters.forEach(
          (name, value) -> {
            Wire.string(out, name);
            Wire.string(out, value);
          });
      out.writeByte(0);
      Wire.end(out, start);
    }
  }
}
