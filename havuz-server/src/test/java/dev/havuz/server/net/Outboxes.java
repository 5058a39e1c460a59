package dev.havuz.server.net;

import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;

/** For tests of other packages that have no socket. */
public final class Outboxes {
  private Outboxes() {}

  /** One that is only written to and discarded. Tracing its buffers would take most of the time. */
  public static Outbox detached() {
    EmbeddedChannel channel = new EmbeddedChannel();
    channel.config().setAllocator(new UnpooledByteBufAllocator(false, true));
    return new Outbox(channel);
  }
}
