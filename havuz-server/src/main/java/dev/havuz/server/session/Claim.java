package dev.havuz.server.session;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.Borrower;
import dev.havuz.server.catalog.Catalog;
import dev.havuz.server.catalog.Effect;
import dev.havuz.server.catalog.Footprint;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.config.PoolMode;

/** One wait of a session for a backend, and what the session wants of it. */
final class Claim implements Borrower.Client {
  private final Session session;
  private final BackendPool pool;
  private final Borrower borrower;
  private MarkFilter filter;

  /** Makes a claim that has yet to {@link #borrow}. */
  Claim(Session session) {
    this.session = session;
    this.pool = session.pool();
    this.borrower = new Borrower(pool, session.connection(), this);
    this.filter = filter();
  }

  /** Takes over a batch's place in the queue. */
  Claim(Session session, Borrower borrower) {
    this.session = session;
    this.pool = session.pool();
    this.borrower = borrower;
    this.filter = MarkFilter.NONE;
    borrower.handTo(session.connection(), this);
  }

  /** Asks for a backend, or for another after one that failed, keeping the place in the queue. */
  void borrow() {
    borrower.borrow();
  }

  void withdraw() {
    borrower.withdraw();
  }

  @Override
  public int rank(Backend backend) {
    if (!filter.accepts(backend)) {
      return -1;
    }
    SessionSettings settings = session.state().settings();
    boolean needsNoFence =
        backend.occupant() == settings || backend.occupant() == settings.fullKey();
    // Clients with marks keep to marked backends, so that unmarked ones last.
    return needsNoFence ? 2 : backend.marks().containsAll(settings.marks()) ? 1 : 0;
  }

  @Override
  public boolean accepts(Backend backend) {
    if (backend.marks().isEmpty()) {
      return true;
    }
    // Both the marks and the client's input may have grown during the wait.
    filter = filter();
    boolean accepted = filter.accepts(backend);
    if (!accepted) {
      session.state().spared(filter.inCase());
    }
    return accepted;
  }

  @Override
  public void borrowed(Backend backend) {
    session.borrowed(backend);
  }

  @Override
  public void borrowFailed(ErrorResponse error) {
    session.borrowFailed(error);
  }

  @Override
  public boolean outwaitsOutage() {
    return session.isGreeted();
  }

  private MarkFilter filter() {
    SessionSettings settings = session.state().settings();
    if (settings.marks().containsAll(pool.marks().known())) {
      return MarkFilter.NONE;
    }
    if (!session.isGreeted()) {
      return MarkFilter.of(settings, pool.marks(), new Footprint(), true);
    }
    SingleRequest request = session.peekRequest();
    if (request == null || session.mode() == PoolMode.SESSION) {
      return MarkFilter.of(settings, pool.marks(), null, false);
    }
    Catalog catalog = pool.database().catalog();
    Footprint first = new Footprint();
    first.add(catalog.verdict(request.scan(), System.nanoTime()).footprint());
    if (!request.scan().boundSettings().isEmpty() && !request.isQuery()) {
      first.add(Tracker.boundSettings(request.scan(), request.values(session.connection().in())));
    }
    if (request.scan().commands().stream()
        .anyMatch(command -> command.kind() == Scan.Kind.EXECUTE)) {
      first.add(Effect.UNRESOLVED);
    }
    boolean last = session.deferred() == null && request.size() == session.connection().in().size();
    return MarkFilter.of(settings, pool.marks(), first, last);
  }
}
