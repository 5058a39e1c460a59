package dev.havuz.server.client;

import dev.havuz.pgwire.CancelKey;
import dev.havuz.server.config.Peer;
import dev.havuz.server.config.Settings;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a cancel request to the client that it is for, which may be a peer's. */
final class CancelRequest {
  private static final Logger LOG = LoggerFactory.getLogger(CancelRequest.class);

  static final String SENT = "successfully sent cancel request";
  static final String FAILED = "failed cancel request";

  private CancelRequest() {}

  /** The sender's connection stays until the cancel is over, since it takes its end for that. */
  static void serve(Clients clients, Client sender, CancelKey key) {
    Consumer<String> end =
        reason -> sender.connection().post(() -> sender.disconnect(null, reason));
    int ownId = clients.config().get(Settings.PEER_ID);
    Client target = clients.withPid(key.pid());
    LOG.debug("{} cancel request for {}", sender, target == null ? "nobody here" : target);
    if (target != null) {
      boolean mayBeForwarded = ownId != 0 && CancelKeys.peerOf(key) == ownId;
      target.cancel(mayBeForwarded ? CancelKeys.asIssued(key) : key, end);
    } else if (ownId == 0 || CancelKeys.peerOf(key) == ownId) {
      end.accept(FAILED);
    } else {
      forward(clients, sender, key, end);
    }
  }

  private static void forward(Clients clients, Client sender, CancelKey key, Consumer<String> end) {
    CancelKey next = CancelKeys.forwarded(key);
    Optional<Peer> peer =
        clients.config().peers().stream()
            .filter(listed -> listed.id() == CancelKeys.peerOf(key))
            .findAny();
    if (next == null) {
      end.accept("failed to forward cancel request because its TTL was exhausted");
    } else if (peer.isEmpty()) {
      end.accept("could not find peer to forward request to");
    } else {
      clients
          .pools()
          .peers()
          .forward(peer.get(), next, sender.connection().loop())
          .whenComplete(
              (done, failure) -> {
                if (failure != null) {
                  LOG.warn(
                      "{} sending cancel request to peer {} failed: {}",
                      sender,
                      peer.get().id(),
                      failure.getMessage());
                }
                end.accept(failure == null ? SENT : "failed to send cancel request");
              });
    }
  }
}
