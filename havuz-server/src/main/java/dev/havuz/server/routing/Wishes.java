package dev.havuz.server.routing;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.backend.PoolSettings;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Consistency;
import dev.havuz.server.config.Settings;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a client asks of routing, by its {@code havuz.*} settings or else by its database's entry.
 *
 * @param readAfter a position that a replica must have replayed, or 0
 * @param complaint names a value that makes no sense, because of which the side is the primary
 */
public record Wishes(
    Side side,
    Consistency consistency,
    boolean splitsTransactions,
    long readAfter,
    @Nullable String complaint) {
  private static final String ROUTE = "havuz.route";
  private static final String CONSISTENCY = "havuz.read_consistency";
  private static final String TRANSACTIONS = "havuz.split_transactions";
  private static final String READ_AFTER = "havuz.read_after";

  private static final Map<String, Side> SIDES =
      Map.of("auto", Side.AUTO, "primary", Side.PRIMARY, "replica", Side.REPLICA);
  private static final Map<String, Boolean> FLAGS =
      Map.of("on", true, "true", true, "1", true, "off", false, "false", false, "0", false);

  /** Only at the start, where no value from the application's user can be. */
  private static final Pattern COMMENT =
      Pattern.compile("\\s{0,64}/\\*\\s{0,8}havuz:\\s{0,8}(primary|replica)\\s{0,8}\\*/");

  /** Where a client wants a request to go. */
  public enum Side {
    AUTO,
    PRIMARY,
    REPLICA
  }

  /** Takes the client's settings by lower-case name. */
  public static Wishes of(Map<String, String> values, PoolSettings pool) {
    Config config = pool.config();
    Consistency consistency = config.get(Settings.READ_CONSISTENCY, pool.database(), null);
    boolean transactions = config.get(Settings.SPLIT_TRANSACTIONS, pool.database(), null);
    try {
      return new Wishes(
          read(values, ROUTE, SIDES::get, Side.AUTO),
          read(values, CONSISTENCY, Wishes::consistency, consistency),
          read(values, TRANSACTIONS, FLAGS::get, transactions),
          read(values, READ_AFTER, Wishes::position, 0L),
          null);
    } catch (IllegalArgumentException e) {
      return new Wishes(Side.PRIMARY, Consistency.DATABASE, false, 0, e.getMessage());
    }
  }

  /** The side for some SQL, whose leading comment goes before the setting. */
  public Side sideFor(String sql) {
    int start = 0;
    while (start < sql.length() && sql.charAt(start) <= ' ') {
      start++;
    }
    if (complaint != null || !sql.startsWith("/*", start)) {
      return side;
    }
    Matcher comment = COMMENT.matcher(sql);
    return comment.lookingAt() ? requireNonNull(SIDES.get(comment.group(1))) : side;
  }

  private static <T> T read(
      Map<String, String> values, String name, Function<String, @Nullable T> parse, T otherwise) {
    String text = values.getOrDefault(name, "");
    T value = text.isEmpty() ? otherwise : parse.apply(text.toLowerCase(Locale.ROOT));
    if (value == null) {
      throw new IllegalArgumentException(
          "invalid value for parameter \"" + name + "\", so everything goes to the primary");
    }
    return value;
  }

  private static @Nullable Consistency consistency(String text) {
    return Arrays.stream(Consistency.values())
        .filter(level -> level.toString().equals(text))
        .findAny()
        .orElse(null);
  }

  private static @Nullable Long position(String text) {
    long position = Wal.position(text);
    return position < 0 ? null : position;
  }
}
