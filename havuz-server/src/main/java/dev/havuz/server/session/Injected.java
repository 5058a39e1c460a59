package dev.havuz.server.session;

import dev.havuz.server.net.Outbox;
import org.jspecify.annotations.Nullable;

/** The answer to a message that the client did not send. Only an error reaches it. */
class Injected extends Relayed {
  Injected(Lease lease) {
    super(lease);
  }

  @Override
  public @Nullable Outbox destination() {
    return null;
  }
}
