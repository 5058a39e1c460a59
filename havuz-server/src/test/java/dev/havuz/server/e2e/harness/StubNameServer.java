package dev.havuz.server.e2e.harness;

import dev.havuz.testkit.ThrowawayPostgres;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.handler.codec.dns.DatagramDnsQuery;
import io.netty.handler.codec.dns.DatagramDnsQueryDecoder;
import io.netty.handler.codec.dns.DatagramDnsResponse;
import io.netty.handler.codec.dns.DatagramDnsResponseEncoder;
import io.netty.handler.codec.dns.DefaultDnsRawRecord;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.handler.codec.dns.DnsSection;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A name server on loopback, which knows the IPv4 addresses that a test gives it. */
public final class StubNameServer implements AutoCloseable {
  private final EventLoopGroup group =
      new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
  private final Map<String, List<String>> addresses = new ConcurrentHashMap<>();
  private final AtomicInteger lookups = new AtomicInteger();
  private final AtomicInteger serial = new AtomicInteger();
  private final int port;
  private volatile boolean silent;

  public StubNameServer() {
    Channel channel =
        new Bootstrap()
            .group(group)
            .channel(NioDatagramChannel.class)
            .handler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel created) {
                    created
                        .pipeline()
                        .addLast(
                            new DatagramDnsQueryDecoder(),
                            new DatagramDnsResponseEncoder(),
                            new Answers());
                  }
                })
            .bind(ThrowawayPostgres.HOST, 0)
            .syncUninterruptibly()
            .channel();
    port = ((InetSocketAddress) channel.localAddress()).getPort();
  }

  /** Writes a {@code resolv.conf} that leads here, with the search domain {@code test}. */
  public Path resolvConf(Path folder, int timeoutSeconds) {
    String text =
        "nameserver "
            + ThrowawayPostgres.HOST
            + ":"
            + port
            + "\nsearch test\noptions timeout:"
            + timeoutSeconds;
    try {
      return Files.writeString(folder.resolve("resolv.conf"), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sets the addresses of a name, and moves the serial of every zone on. */
  public void put(String name, String... newAddresses) {
    addresses.put(name + ".", List.of(newAddresses));
    serial.incrementAndGet();
  }

  public void setSilent(boolean silent) {
    this.silent = silent;
  }

  /** How many queries for IPv4 addresses have come, answered or not. */
  public int lookups() {
    return lookups.get();
  }

  @Override
  public void close() {
    group.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
  }

  private final class Answers extends SimpleChannelInboundHandler<DatagramDnsQuery> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, DatagramDnsQuery query) {
      DnsQuestion question = query.recordAt(DnsSection.QUESTION);
      if (question.type().equals(DnsRecordType.A)) {
        lookups.incrementAndGet();
      }
      if (!silent) {
        DatagramDnsResponse response =
            new DatagramDnsResponse(query.recipient(), query.sender(), query.id());
        response.addRecord(DnsSection.QUESTION, question);
        answer(question, response);
        context.writeAndFlush(response);
      }
    }

    private void answer(DnsQuestion question, DatagramDnsResponse response) {
      List<String> known = addresses.get(question.name());
      if (question.type().equals(DnsRecordType.SOA)) {
        // Two empty names, the serial, and four times.
        add(
            response,
            question,
            Unpooled.buffer().writeZero(2).writeInt(serial.get()).writeZero(16));
      } else if (known == null) {
        response.setCode(DnsResponseCode.NXDOMAIN);
      } else if (question.type().equals(DnsRecordType.A)) {
        for (String address : known) {
          add(
              response,
              question,
              Unpooled.wrappedBuffer(NetUtil.createByteArrayFromIpAddressString(address)));
        }
      }
    }

    private void add(DatagramDnsResponse response, DnsQuestion question, ByteBuf data) {
      response.addRecord(
          DnsSection.ANSWER, new DefaultDnsRawRecord(question.name(), question.type(), 3600, data));
    }
  }
}
