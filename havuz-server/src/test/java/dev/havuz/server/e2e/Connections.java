package dev.havuz.server.e2e;

import dev.havuz.testkit.wire.WireClient;
import java.util.ArrayList;
import java.util.List;

/** The clients of a test that has too many to name, closed together at its end. */
final class Connections implements AutoCloseable {
  private final List<WireClient> clients = new ArrayList<>();

  WireClient open(WireClient.Builder login) {
    WireClient client = login.connect();
    clients.add(client);
    return client;
  }

  @Override
  public void close() {
    clients.forEach(WireClient::close);
  }
}
