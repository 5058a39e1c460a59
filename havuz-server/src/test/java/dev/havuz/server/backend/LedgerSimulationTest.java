package dev.havuz.server.backend;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.Frame;
import dev.havuz.pool.Broker;
import dev.havuz.pool.Cap;
import dev.havuz.pool.Connector;
import dev.havuz.pool.Pool;
import dev.havuz.pool.PoolLimits;
import dev.havuz.pool.Retirement;
import dev.havuz.pool.Slot;
import dev.havuz.pool.Waiter;
import dev.havuz.server.backend.ModelServer.Effect;
import dev.havuz.server.backend.ModelServer.Message;
import dev.havuz.server.net.Outbox;
import dev.havuz.server.net.Outboxes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/**
 * Real pools and ledgers between made-up clients and {@link ModelServer}s. One seed picks the
 * limits, the scripts, the order of events, the fragments and the faults. Each client must get what
 * a server of its own would have sent, or the start of that if its backend dies.
 */
class LedgerSimulationTest {
  private final Outbox scratch = Outboxes.detached();

  @Test
  void eachReplyReachesItsOwner() {
    long first = Long.getLong("havuz.seed", 0);
    for (long seed = first; seed < first + Long.getLong("havuz.seeds", 5000); seed++) {
      try {
        new Run(seed).play();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("-Dhavuz.seed=" + seed + ": " + e, e);
      }
    }
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }

  private static String describe(Frame frame) {
    return frame.type() == BackendMessage.READY_FOR_QUERY
        ? "Z" + (char) frame.body().int8()
        : (char) frame.type() + ":" + frame.body().int32();
  }

  private final class Run {
    private final SplittableRandom random;
    private final Broker<Link> broker;
    private final int limit;
    private final int deathsPerThousand;
    private final int fragment;
    private final List<Client> clients = new ArrayList<>();
    private final List<Link> links = new ArrayList<>();
    private final Frame frame = new Frame();
    private long now;
    private int unsettled;

    Run(long seed) {
      random = new SplittableRandom(seed);
      broker = new Broker<>(2, () -> now, random.split());
      limit = random.nextInt(1, 5);
      deathsPerThousand = random.nextInt(3) * 5;
      fragment = 4 << random.nextInt(6);
    }

    void play() {
      Cap<Link> cap = broker.newCap();
      cap.limit(limit);
      for (int pools = random.nextInt(1, 4); pools > 0; pools--) {
        Tenant tenant = new Tenant(cap);
        for (int count = random.nextInt(1, 4); count > 0; count--) {
          clients.add(new Client(tenant.pool, ModelScript.of(random, 1000 * clients.size())));
        }
      }
      for (int step = 0; !clients.isEmpty(); step++) {
        check(step < 100_000, "a client never ends");
        if (step % 20 == 0) {
          now += 10_000_000;
          broker.tick();
        }
        if (links.isEmpty() || random.nextInt(3) == 0) {
          clients.get(random.nextInt(clients.size())).step();
        } else {
          links.get(random.nextInt(links.size())).step();
        }
      }
      check(unsettled == 0, "an entry was never settled");
    }

    /** Opens and closes the links of one pool. */
    private final class Tenant implements Connector<Link> {
      final Pool<Link> pool;

      Tenant(Cap<Link> cap) {
        Duration none = Duration.ZERO;
        Duration lifetime = Duration.ofMillis(random.nextInt(3) * 200L);
        PoolLimits limits =
            new PoolLimits(random.nextInt(3), 0, 0, none, none, none, lifetime, none, none);
        pool = broker.newPool(this, limits, List.of(cap));
      }

      @Override
      public void open(Slot<Link> slot) {
        links.add(new Link(pool, slot));
        check(links.size() <= limit, "the cap is exceeded");
      }

      @Override
      public void close(Slot<Link> slot, Retirement reason) {
        check(slot.connection().holder == null, "closed under its holder");
      }

      @Override
      public void clean(Slot<Link> slot) {
        throw new AssertionError("nothing was released dirty");
      }

      @Override
      public boolean wantsMinimum() {
        return false;
      }
    }

    /** A backend: its ledger, its server, and what is on the way between them. */
    private final class Link {
      final Ledger ledger = new Ledger();
      final ModelServer server = new ModelServer();
      final Queue<Message> toServer = new ArrayDeque<>();
      final ByteBuf received = Unpooled.buffer();
      final Pool<Link> pool;
      final Slot<Link> slot;
      Client holder;

      Link(Pool<Link> pool, Slot<Link> slot) {
        this.pool = pool;
        this.slot = slot;
      }

      void step() {
        if (slot.state() == Slot.State.CLOSING || random.nextInt(1000) < deathsPerThousand) {
          die();
        } else if (slot.state() == Slot.State.OPENING) {
          pool.opened(slot, this);
        } else if (!toServer.isEmpty() && random.nextBoolean()) {
          server.take(toServer.remove());
        } else {
          read(Math.min(server.sent.readableBytes(), random.nextInt(fragment) + 1));
        }
      }

      /** Passes on what the ledger has written by itself. */
      void sendScratch() {
        if (scratch.unsentBytes() > 0) {
          for (int at = 0; frame.pointAt(scratch.buffer(), at); at += frame.size()) {
            toServer.add(new Message((char) frame.type(), -1, Effect.NONE));
          }
          scratch.buffer().clear();
        }
      }

      private void read(int count) {
        received.writeBytes(server.sent, count);
        while (frame.pointAt(received, received.readerIndex()) && frame.isViewable()) {
          check(holder != null, "an answer came after the release");
          if (BackendMessage.isData(frame.type())) {
            ledger.destinationOfData(frame.type());
          }
          ledger.receive(frame, Reply.IGNORED);
          received.skipBytes(frame.size());
        }
        ledger.sendRecount(scratch);
        sendScratch();
        if (holder != null) {
          holder.releaseIfIdle();
        }
      }

      private void die() {
        links.remove(this);
        ledger.abandon();
        if (holder != null) {
          holder.end(false);
        }
        if (slot.state() == Slot.State.OPENING) {
          pool.openFailed(slot, new Exception("down"), true);
        } else {
          pool.closed(slot);
        }
      }
    }

    /** Pipelines its script by the rules that a lease follows. */
    private final class Client {
      private final Pool<Link> pool;
      private final List<Message> script;
      private final List<String> transcript = new ArrayList<>();
      private int next;
      private boolean waiting;
      private boolean barred;
      private Link link;

      Client(Pool<Link> pool, List<Message> script) {
        this.pool = pool;
        this.script = script;
      }

      void step() {
        if (link == null && !waiting) {
          waiting = true;
          Slot<Link> idle = pool.acquire(new Claim());
          if (idle != null) {
            take(idle);
          }
        } else if (link != null && next < script.size() && maySend(script.get(next))) {
          send(script.get(next++));
          releaseIfIdle();
        }
      }

      void releaseIfIdle() {
        if (link.ledger.isIdle() && !waiting) {
          Link done = link;
          link = null;
          done.holder = null;
          pool.release(done.slot, 0, false);
          if (next == script.size()) {
            end(true);
          }
        }
      }

      void end(boolean whole) {
        clients.remove(this);
        ModelServer own = new ModelServer();
        script.forEach(own::take);
        List<String> expected = new ArrayList<>();
        for (int at = 0; frame.pointAt(own.sent, at); at += frame.size()) {
          expected.add(describe(frame));
        }
        int compared = whole ? expected.size() : Math.min(expected.size(), transcript.size());
        if (!transcript.equals(expected.subList(0, compared))) {
          throw new AssertionError(script + " got " + transcript + " and not " + expected);
        }
      }

      private boolean maySend(Message message) {
        return !link.ledger.isRecounting()
            && (!barred || link.ledger.awaitsCopyData() || "dcf".indexOf(message.type()) >= 0);
      }

      private void send(Message message) {
        waiting = false;
        Ledger ledger = link.ledger;
        Request request = Request.of((byte) message.type());
        if (ledger.isSkipping() && request != Request.SYNC) {
          return;
        }
        boolean syncMayBeSwallowed = request == Request.COPY_END && ledger.endsWithSync();
        link.toServer.add(message);
        if (request != null) {
          ledger.expect(request, new Answer(message.id()));
        }
        if (syncMayBeSwallowed) {
          barred = true;
          ledger.expect(
              Request.MARK,
              new Answer(0) {
                @Override
                public void settled(Outcome outcome) {
                  super.settled(outcome);
                  barred = false;
                }
              });
          ledger.demandAnswers(scratch);
          link.sendScratch();
        }
      }

      private void take(Slot<Link> slot) {
        link = slot.connection();
        check(link.holder == null && link.pool == pool, "lent twice, or by another pool");
        link.holder = this;
      }

      private final class Claim extends Waiter<Link> {
        Claim() {
          super(random.nextInt(2));
        }

        @Override
        protected void granted(Slot<Link> slot) {
          take(slot);
        }

        @Override
        protected void timedOut() {
          throw new AssertionError("there is no time-out");
        }

        @Override
        protected void refused(Exception cause) {
          throw new AssertionError("refused in an outage", cause);
        }
      }

      private class Answer implements Reply {
        private final int id;
        private boolean settled;

        Answer(int id) {
          this.id = id;
          unsettled++;
        }

        @Override
        public boolean accept(Frame message) {
          check(!settled && message.body().int32() == id, "an answer went to another entry");
          transcript.add(describe(message));
          return false;
        }

        @Override
        public void ready(byte status) {
          transcript.add("Z" + (char) status);
        }

        @Override
        public void settled(Outcome outcome) {
          check(!settled, "settled twice");
          settled = true;
          unsettled--;
        }
      }
    }
  }
}
