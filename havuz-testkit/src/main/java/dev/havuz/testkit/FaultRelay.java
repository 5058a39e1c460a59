package dev.havuz.testkit;

import dev.havuz.testkit.wire.FragmentingStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;

/** A TCP relay between two loopback ports that misbehaves on demand. Any thread may steer it. */
public final class FaultRelay implements AutoCloseable {
  private static final int BUFFER_BYTES = 64 * 1024;

  private final ExecutorService threads = Executors.newCachedThreadPool(FaultRelay::daemon);
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final AtomicInteger accepted = new AtomicInteger();
  private final Valve newConnections = new Valve();
  private final Valve requests = new Valve();
  private final Valve replies = new Valve();
  private final ServerSocket listener;
  private final int targetPort;
  private volatile Duration connectDelay = Duration.ZERO;
  private volatile IntSupplier requestSizes = FragmentingStream.whole();
  private volatile IntSupplier replySizes = FragmentingStream.whole();

  private FaultRelay(ServerSocket listener, int targetPort) {
    this.listener = listener;
    this.targetPort = targetPort;
  }

  /** Starts a faithful relay to this port. */
  public static FaultRelay to(int targetPort) {
    try {
      ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
      FaultRelay relay = new FaultRelay(listener, targetPort);
      relay.threads.execute(relay::acceptAll);
      return relay;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** How many connections have come in since the start, held ones included. */
  public int accepted() {
    return accepted.get();
  }

  public int openConnections() {
    return links.size();
  }

  /** Splits what goes to the target into pieces of the supplied sizes. */
  public void fragmentRequests(IntSupplier sizes) {
    requestSizes = sizes;
  }

  /** Splits what comes from the target into pieces of the supplied sizes. */
  public void fragmentReplies(IntSupplier sizes) {
    replySizes = sizes;
  }

  /** Makes each later connection wait this long before it reaches the target. */
  public void delayNewConnections(Duration delay) {
    connectDelay = delay;
  }

  /** Keeps later connections from the target until {@link #release}. Older ones go on. */
  public void holdNewConnections() {
    newConnections.shut();
  }

  /** Passes no byte and no close in either direction until {@link #release}. */
  public void hold() {
    holdRequests();
    holdReplies();
  }

  public void holdRequests() {
    requests.shut();
  }

  public void holdReplies() {
    replies.shut();
  }

  public void release() {
    newConnections.open();
    requests.open();
    replies.open();
  }

  /** Closes both ends of every present connection. New ones are still accepted. */
  public void cut() {
    links.forEach(Link::close);
  }

  @Override
  public void close() {
    closeQuietly(listener);
    threads.shutdownNow();
    cut();
  }

  private void acceptAll() {
    try {
      while (true) {
        Link link = new Link(listener.accept());
        links.add(link);
        accepted.incrementAndGet();
        threads.execute(link::relay);
      }
    } catch (IOException | RejectedExecutionException closed) {
      cut();
    }
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "fault-relay");
    thread.setDaemon(true);
    return thread;
  }

  private static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // It is as closed as it can be.
    }
  }

  private final class Link {
    private final Socket client;
    private final Socket server = new Socket();

    Link(Socket client) {
      this.client = client;
    }

    void relay() {
      try {
        newConnections.pass();
        Thread.sleep(connectDelay.toMillis());
        server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), targetPort));
        Future<?> upstream =
            threads.submit(() -> pump(client, server, requests, () -> requestSizes.getAsInt()));
        pump(server, client, replies, () -> replySizes.getAsInt());
        upstream.get();
      } catch (IOException | ExecutionException | RejectedExecutionException e) {
        // The client learns of it from the close below.
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      } finally {
        close();
      }
    }

    /** Ends only its own direction, so that a last message in the other one still arrives. */
    private void pump(Socket from, Socket to, Valve valve, IntSupplier sizes) {
      try {
        to.setTcpNoDelay(true);
        copy(from.getInputStream(), new FragmentingStream(to.getOutputStream(), sizes), valve);
      } catch (IOException e) {
        // A reset ends this direction just as a close does.
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      } finally {
        closeQuietly(to::shutdownOutput);
      }
    }

    private void copy(InputStream in, OutputStream out, Valve valve)
        throws IOException, InterruptedException {
      byte[] buffer = new byte[BUFFER_BYTES];
      while (true) {
        int count = in.read(buffer);
        valve.pass();
        if (count < 0) {
          return;
        }
        out.write(buffer, 0, count);
      }
    }

    void close() {
      closeQuietly(client);
      closeQuietly(server);
      links.remove(this);
    }
  }
}
