package dev.havuz.server.client;

import dev.havuz.pgwire.BindValues;
import dev.havuz.pgwire.BodyReader;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.StartupPacket;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.fuzz.FuzzTarget;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;

/** A startup packet with its options, and the messages after it. */
public final class ClientMessagesFuzz implements FuzzTarget {
  private Config config;

  @Override
  public List<String> seeds() {
    return List.of(
        FuzzTarget.packet(
            "\0\3\0\2user\0u\0options\0-c a.b=c\\ d --work-mem=1\0_pq_.x\0y\0replication\0off\0\0"),
        FuzzTarget.packet("\4\322\26\05612345678"),
        FuzzTarget.packet("\4\322\26\057")
            + FuzzTarget.message('B', "p\0s\0\0\1\0\1\0\1\0\0\0\1x\0\0")
            + FuzzTarget.message('S', ""));
  }

  @Override
  public void test(byte[] input) throws ConfigException {
    config = config == null ? Config.fromUrl("postgres://u:p@127.0.0.1/d") : config;
    ByteBuf in = Unpooled.wrappedBuffer(input);
    try {
      StartupPacket packet = StartupPacket.read(in);
      if (packet != null) {
        ByteBuf written = Unpooled.buffer();
        packet.writeTo(written);
        FuzzTarget.check(
            packet.equals(StartupPacket.read(written)), "a packet is written as it is read");
        if (packet instanceof StartupPacket.Startup startup) {
          LoginRequest.of(startup, config);
        }
        readMessages(in);
      }
    } catch (ProtocolException | Refusal refused) {
      // The client is told.
    }
  }

  private static void readMessages(ByteBuf in) {
    Frame frame = new Frame();
    for (int at = in.readerIndex();
        frame.pointAt(in, at) && frame.isViewable();
        at += frame.size()) {
      FrontendMessage.checkHeader(frame);
      if (frame.type() == FrontendMessage.BIND) {
        BodyReader body = frame.body();
        body.wireString();
        body.wireString();
        BindValues.read(body);
      }
    }
  }
}
