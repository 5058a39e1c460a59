package dev.havuz.server.monitor;

import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.client.Client;
import dev.havuz.server.session.Loan;
import dev.havuz.server.session.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A client that holds a backend, as seen at one instant. */
public record Holder(Client client, Loan loan, Backend.@Nullable Pin pin, long seenAt) {
  /** Those who have been longest in their state come first. */
  static List<Holder> among(List<Client> clients, long now) {
    List<Holder> holders = new ArrayList<>();
    for (Client client : clients) {
      Session session = client.session();
      Loan loan = session == null ? null : Loan.of(session);
      if (loan != null) {
        holders.add(new Holder(client, loan, loan.backend().pin(), now));
      }
    }
    holders.sort(Comparator.comparing(Holder::age).reversed());
    return holders;
  }

  /** How long it has been in its state. */
  public Duration age() {
    return ageOf(loan.since());
  }

  public @Nullable Duration pinAge() {
    return pin == null ? null : ageOf(pin.since());
  }

  Duration ageOf(long since) {
    return Duration.ofNanos(Math.max(0, seenAt - since));
  }

  BackendPool pool() {
    return loan.backend().pool();
  }

  boolean isIn(Loan.State state, Duration atLeast) {
    return loan.state() == state && age().compareTo(atLeast) >= 0;
  }
}
