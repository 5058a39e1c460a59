package dev.havuz.jdbc;

import dev.havuz.jdbc.Fence.Step;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Leaves a PostgreSQL session's reset to the {@link Wire}, where the driver need not see it. */
final class DeferredReset {
  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);

  final Wire wire;
  private final Pgjdbc driver;
  private final Fence fence;
  private List<?> reportedWhenClean = List.of();

  private DeferredReset(Pgjdbc driver, Fence fence, Wire wire) {
    this.driver = driver;
    this.fence = fence;
    this.wire = wire;
  }

  static Optional<DeferredReset> of(Pgjdbc driver, List<Step> steps, HavuzConfig config)
      throws SQLException {
    Fence fence = new Fence(steps);
    return driver
        .wire(fence, error -> giveUp(config, error))
        .map(wire -> new DeferredReset(driver, fence, wire));
  }

  /** What made one fail may do so again, and each time at an innocent borrower's cost. */
  private static void giveUp(HavuzConfig config, String error) {
    config.setDeferReset(false);
    LOG.warn(
        "{}: a deferred reset failed, so each now gets a round trip of its own: {}",
        config.getPoolName(),
        error);
  }

  /** Notes that the session is clean, by a reset that the driver saw. */
  void restart() throws SQLException {
    fence.unprepare();
    reportedWhenClean = List.copyOf(driver.reportedValues());
  }

  /** Says whether the reset is now due. If not, nothing has changed. */
  boolean defer() throws SQLException {
    return isAsReported() && wire.defer();
  }

  /** The driver goes by these, such as the time zone, when it builds its next request. */
  private boolean isAsReported() throws SQLException {
    Collection<?> present = driver.reportedValues();
    if (present.size() != reportedWhenClean.size()) {
      return false;
    }
    Iterator<?> clean = reportedWhenClean.iterator();
    for (Object value : present) {
      if (!value.equals(clean.next())) {
        return false;
      }
    }
    return true;
  }
}
