package dev.havuz.server.routing;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a host says of itself.
 *
 * @param system the identifier that the hosts of one cluster share
 * @param timeline for a standby, the newest that it is known to follow
 * @param position the end of what a primary has written, or a standby has replayed
 * @param flushed the part of that which a primary can send to its replicas
 */
record Report(boolean primary, String system, long timeline, Wal wal, long position, long flushed) {
  private static final String POSITIONS =
      """
      SELECT standby,
        CASE WHEN standby THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END,
        CASE WHEN standby THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END,
        CASE WHEN NOT standby THEN left(pg_walfile_name(pg_current_wal_lsn()), 8) END
      """;

  /** Asks only for what changes all the time. */
  static final String QUICK = POSITIONS + "FROM pg_is_in_recovery() standby";

  /**
   * The receiver's timeline takes pg_read_all_stats. The others follow by the next restartpoint.
   */
  static final String FULL =
      POSITIONS
          + """
          , system_identifier, wal_block_size, bytes_per_wal_segment,
            greatest(timeline_id, min_recovery_end_timeline, (SELECT received_tli FROM pg_stat_wal_receiver))
          FROM pg_is_in_recovery() standby,
            pg_control_system(), pg_control_init(), pg_control_checkpoint(), pg_control_recovery()
          """;

  /**
   * Reads the answer to either query.
   *
   * @param before the last one on the same connection, which a quick one needs
   * @throws IllegalArgumentException if no PostgreSQL would have given it
   */
  static Report read(List<@Nullable String> row, @Nullable Report before) {
    boolean primary = column(row, 0).equals("f");
    boolean full = before == null || row.size() > 4;
    String system = before == null ? column(row, 4) : before.system;
    Wal wal = before == null ? new Wal(size(row, 5), size(row, 6)) : before.wal;
    long followed =
        Math.max(before == null ? 0 : before.timeline, full ? Long.parseLong(column(row, 7)) : 0);
    return new Report(
        primary,
        system,
        primary ? Long.parseLong(column(row, 3), 16) : followed,
        wal,
        primary ? wal.endOfRecord(position(row, 1)) : position(row, 1),
        position(row, 2));
  }

  /** Whether nothing but the positions differ. */
  boolean hasStandingOf(@Nullable Report other) {
    return other != null && primary == other.primary && timeline == other.timeline;
  }

  private static long size(List<@Nullable String> row, int index) {
    return Math.max(1, Long.parseLong(column(row, index)));
  }

  private static long position(List<@Nullable String> row, int index) {
    long position = Wal.position(column(row, index));
    if (position < 0) {
      throw new IllegalArgumentException("column " + (index + 1) + " is no WAL position");
    }
    return position;
  }

  private static String column(List<@Nullable String> row, int index) {
    String value = index < row.size() ? row.get(index) : null;
    if (value == null) {
      throw new IllegalArgumentException("column " + (index + 1) + " is missing");
    }
    return value;
  }
}
