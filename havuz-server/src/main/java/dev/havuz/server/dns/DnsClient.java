package dev.havuz.server.dns;

import io.netty.channel.AddressedEnvelope;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.dns.DefaultDnsQuestion;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsRawRecord;
import io.netty.handler.codec.dns.DnsRecord;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponse;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.handler.codec.dns.DnsSection;
import io.netty.resolver.DefaultHostsFileEntriesResolver;
import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsErrorCauseException;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.NoopAuthoritativeDnsServerCache;
import io.netty.resolver.dns.NoopDnsCache;
import io.netty.resolver.dns.NoopDnsCnameCache;
import io.netty.resolver.dns.SequentialDnsServerAddressStreamProvider;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Asks {@code /etc/hosts} and the name servers, on a thread of its own. Each lookup reads the files
 * anew and has its own socket, so that nothing which went wrong with one can outlast it.
 */
final class DnsClient implements AutoCloseable {
  /** The serial comes before the last four numbers of an SOA record. */
  private static final int SERIAL_FROM_END = 5 * Integer.BYTES;

  private static final Duration MAX_LOOKUP = Duration.ofSeconds(30);

  private final Path resolvConf;
  private final EventLoopGroup group =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("havuz-dns", true), NioIoHandler.newFactory());

  DnsClient(Path resolvConf) {
    this.resolvConf = resolvConf;
  }

  /** Gives no addresses for a name that does not exist, and fails if nobody could tell. */
  CompletableFuture<List<InetAddress>> addresses(String name) {
    return onOwnThread(
        () -> {
          List<InetAddress> listed =
              new DefaultHostsFileEntriesResolver()
                  .addresses(name, ResolvedAddressTypes.IPV4_PREFERRED);
          return listed != null && !listed.isEmpty()
              ? CompletableFuture.completedFuture(listed)
              : ask(resolver -> resolver.resolveAll(name), found -> found)
                  .exceptionallyCompose(
                      failure ->
                          isNxdomain(failure)
                              ? CompletableFuture.completedFuture(List.of())
                              : CompletableFuture.failedFuture(failure));
        });
  }

  CompletableFuture<Long> serial(String zone) {
    DnsQuestion question = new DefaultDnsQuestion(zone, DnsRecordType.SOA);
    return onOwnThread(() -> ask(resolver -> resolver.query(question), DnsClient::serialIn));
  }

  Executor thread() {
    return group;
  }

  @Override
  public void close() {
    group.shutdownGracefully(0, 1, TimeUnit.SECONDS);
  }

  private <T> CompletableFuture<T> onOwnThread(Supplier<CompletableFuture<T>> lookup) {
    return CompletableFuture.supplyAsync(lookup, group)
        .thenCompose(started -> started)
        .orTimeout(MAX_LOOKUP.toSeconds(), TimeUnit.SECONDS);
  }

  private <A, T> CompletableFuture<T> ask(
      Function<DnsNameResolver, Future<A>> question, Function<A, T> reading) {
    CompletableFuture<A> answer = new CompletableFuture<>();
    DnsNameResolver resolver = newResolver();
    answer.whenComplete((done, failure) -> resolver.close());
    try {
      Future<A> asked = question.apply(resolver);
      asked.addListener(
          done -> {
            if (asked.isSuccess()) {
              answer.complete(asked.getNow());
            } else {
              answer.completeExceptionally(asked.cause());
            }
          });
    } catch (RuntimeException e) {
      answer.completeExceptionally(e);
    }
    return answer.thenApply(reading);
  }

  private DnsNameResolver newResolver() {
    ResolvConf conf;
    try {
      conf = ResolvConf.read(resolvConf);
    } catch (IOException e) {
      throw new IllegalStateException("cannot read " + resolvConf + ": " + e);
    }
    return new DnsNameResolverBuilder(group.next())
        .datagramChannelFactory(NioDatagramChannel::new)
        .socketChannelFactory(NioSocketChannel::new)
        .nameServerProvider(new SequentialDnsServerAddressStreamProvider(conf.servers()))
        .searchDomains(conf.search())
        .ndots(conf.ndots())
        .queryTimeoutMillis(conf.timeout().toMillis())
        .resolveCache(NoopDnsCache.INSTANCE)
        .cnameCache(NoopDnsCnameCache.INSTANCE)
        .authoritativeDnsServerCache(NoopAuthoritativeDnsServerCache.INSTANCE)
        .build();
  }

  private static boolean isNxdomain(@Nullable Throwable failure) {
    return failure instanceof DnsErrorCauseException error
        ? error.getCode().equals(DnsResponseCode.NXDOMAIN)
        : failure != null && isNxdomain(failure.getCause());
  }

  /** A name that is not the top of its zone has the record among the authorities. */
  private static long serialIn(AddressedEnvelope<DnsResponse, InetSocketAddress> envelope) {
    try {
      DnsResponse response = envelope.content();
      for (DnsSection section : List.of(DnsSection.ANSWER, DnsSection.AUTHORITY)) {
        for (int i = 0; i < response.count(section); i++) {
          DnsRecord found = response.recordAt(section, i);
          if (found instanceof DnsRawRecord raw && raw.type().equals(DnsRecordType.SOA)) {
            return raw.content().getUnsignedInt(raw.content().writerIndex() - SERIAL_FROM_END);
          }
        }
      }
      throw new IllegalStateException("the answer has no SOA record");
    } finally {
      envelope.release();
    }
  }
}
