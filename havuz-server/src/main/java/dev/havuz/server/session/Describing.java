package dev.havuz.server.session;

import dev.havuz.pgwire.Frame;
import dev.havuz.server.net.Outbox;
import org.jspecify.annotations.Nullable;

/** The answer to a Describe, gathered for Havuz. The client gets it only if it has asked. */
abstract class Describing extends Relayed {
  protected final Description description = new Description();
  private final boolean askedByClient;

  Describing(Lease lease, boolean askedByClient) {
    super(lease);
    this.askedByClient = askedByClient;
  }

  @Override
  public final @Nullable Outbox destination() {
    return askedByClient ? super.destination() : null;
  }

  @Override
  final boolean passes(Frame message) {
    description.take(message);
    return true;
  }
}
