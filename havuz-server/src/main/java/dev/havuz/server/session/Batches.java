package dev.havuz.server.session;

import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.catalog.Dependency;
import dev.havuz.server.catalog.Effect;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.catalog.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The batches that are still taking members: for each loop, one for each pool and settings. */
public final class Batches {
  private record Key(BackendPool pool, Object settings) {}

  /** What belongs to one loop. */
  static final class Lane {
    private final Map<Key, Batch> open = new HashMap<>();

    /** The expected cost of the batches that servers are working on. */
    long sentNanos;
  }

  private final List<Lane> lanes = new ArrayList<>();

  public Batches(int lanes) {
    for (int i = 0; i < lanes; i++) {
      this.lanes.add(new Lane());
    }
  }

  /** Adds a request to a batch; returns null if it is not fit for one. */
  @Nullable BatchMember join(Session session, SingleRequest request, long now) {
    BackendPool pool = session.pool();
    int limit = pool.settings().maxBatchSize();
    Scan scan = request.scan();
    if (limit < 2
        || scan.form() != Scan.Form.READ
        || !scan.pace().isProven()
        || !BatchMember.fits(session, request)) {
      return null;
    }
    Verdict verdict = pool.database().catalog().verdict(scan, now);
    if (!verdict.isInert() || !verdict.due().isEmpty()) {
      return null;
    }
    SessionSettings settings = session.state().settings();
    // Without tenants, a table that has changed can do nothing that the batch would not undo.
    boolean checked =
        verdict.footprint().has(Effect.RUNS_USER_CODE)
            || !settings.marks().isEmpty()
            || !pool.marks().known().isEmpty();
    if (checked
        && (Dependency.areTooMany(verdict.dependencies())
            || !pool.database().catalog().isOfOneServer())) {
      return null;
    }
    Lane lane = lanes.get(session.connection().lane());
    Key key = new Key(pool, settings.commonKey());
    Batch batch = lane.open.get(key);
    if (batch == null || !batch.hasRoom(limit, scan.pace().costNanos(), now)) {
      batch = new Batch(session, lane, now, closed -> lane.open.remove(key, closed));
      lane.open.put(key, batch);
    }
    return batch.add(session, request, verdict, checked);
  }
}
