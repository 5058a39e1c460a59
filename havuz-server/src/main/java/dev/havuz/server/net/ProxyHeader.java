package dev.havuz.server.net;

import dev.havuz.pgwire.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * Takes the header of the PROXY protocol, version 1 or 2, off the front of a connection. The header
 * is not optional: otherwise a proxy that sent none would let each client write its own.
 */
public final class ProxyHeader extends HAProxyMessageDecoder {
  private boolean begun;

  private ProxyHeader() {}

  /** Call it before anything is read. */
  public static void expect(Connection connection) {
    connection.channel().pipeline().addFirst(new ProxyHeader(), new Source(connection));
  }

  /** The decoder would wait for more, while a client without a header waits for an answer. */
  @Override
  public void channelRead(ChannelHandlerContext context, Object message) throws Exception {
    if (!begun && message instanceof ByteBuf bytes && bytes.isReadable()) {
      byte first = bytes.getByte(bytes.readerIndex());
      if (first != 'P' && first != '\r') {
        bytes.release();
        throw new ProtocolException("expected a PROXY protocol header");
      }
      begun = true;
    }
    super.channelRead(context, message);
  }

  private static final class Source extends SimpleChannelInboundHandler<HAProxyMessage> {
    private final Connection connection;

    Source(Connection connection) {
      this.connection = connection;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HAProxyMessage header) {
      // A proxy's own health check names no source.
      String source = header.sourceAddress();
      InetAddress address =
          source == null ? null : NetUtil.createInetAddressFromIpAddressString(source);
      if (address != null) {
        connection.relayedFrom(new InetSocketAddress(address, header.sourcePort()));
      }
      context.pipeline().remove(this);
    }
  }
}
