package dev.havuz.server.backend;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.Wire;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The custom settings that the backends of one pool have come to know. Once set, such a setting
 * reads as an empty string for the rest of a backend's life, where it used to read as NULL, and row
 * policies tell the two apart. Thread-safe.
 */
public final class Marks {
  /** Stands for settings whose names were computed. */
  public static final String ANY = "*";

  /** Stands for having used temporary tables, after which this setting can no longer change. */
  public static final String TEMP_BUFFERS = "temp_buffers";

  private static final int MAX_NAMES = 1024;

  /** After this many backends were replaced for clients that then set the name themselves. */
  private static final int EVIDENT = 5;

  /** The last two are for a reserved name, and for a setting that cannot change now. */
  private static final Set<String> REFUSALS =
      Set.of(SqlState.INVALID_PARAMETER_VALUE, SqlState.INSUFFICIENT_PRIVILEGE, "42602", "55P02");

  /** The quotes around it depend on the server's language. */
  private static final Pattern NAME = Pattern.compile("[\\w$.]+");

  private final Map<String, Integer> wasted = new ConcurrentHashMap<>();
  private volatile Set<String> known = Set.of();
  private volatile Set<String> placeholders = Set.of();
  private volatile Set<String> examined = Set.of();
  private Set<String> definedLate = Set.of();
  private volatile boolean readsCommitted;

  /** The union of two sets of marks; {@code marks} itself if that has them all. */
  public static Set<String> union(Set<String> marks, Set<String> more) {
    if (marks.containsAll(more)) {
      return marks;
    }
    Set<String> all = new HashSet<>(marks);
    more.forEach(name -> all.add(all.size() < MAX_NAMES || all.contains(name) ? name : ANY));
    return Set.copyOf(all);
  }

  /** Every mark that some backend of the pool has had. */
  public Set<String> known() {
    return known;
  }

  /** Whether the application evidently sets this in its transactions, and so expects it marked. */
  public boolean isExpected(String name) {
    return wasted.getOrDefault(name, 0) >= EVIDENT;
  }

  /** A client for which a backend with this mark was replaced has gone on to make it itself. */
  public void replacedInVain(String name) {
    wasted.merge(name, 1, Integer::sum);
  }

  /** Whether these are all mere placeholders, which take any value. */
  public boolean arePlaceholders(Set<String> names) {
    return placeholders.containsAll(names);
  }

  /**
   * Finds the setting that an error is about, if it had passed for a placeholder. A library that is
   * loaded on demand, as most extensions are, has then defined it on that backend.
   */
  public synchronized Optional<String> noteRefusal(ErrorResponse error) {
    String message = REFUSALS.contains(error.sqlState()) ? Wire.lowerAscii(error.message()) : "";
    Optional<String> refused =
        NAME.matcher(message)
            .results()
            .map(MatchResult::group)
            .filter(name -> placeholders.contains(name) || definedLate.contains(name))
            .findFirst();
    if (refused.isPresent()) {
      definedLate = union(definedLate, Set.of(refused.get()));
      placeholders =
          placeholders.stream()
              .filter(name -> !name.equals(refused.get()))
              .collect(Collectors.toUnmodifiableSet());
    }
    return refused;
  }

  /** Whether it is known of all these if they are placeholders. */
  boolean areExamined(Set<String> names) {
    return examined.containsAll(names);
  }

  synchronized void noteExamined(Set<String> names, Set<String> foundPlaceholders) {
    examined = union(examined, names);
    placeholders =
        union(
            placeholders,
            foundPlaceholders.stream()
                .filter(name -> !definedLate.contains(name))
                .collect(Collectors.toSet()));
  }

  /** Whether the pool's transactions were last seen to be READ COMMITTED by default. */
  public boolean readsCommitted() {
    return readsCommitted;
  }

  void noteReadsCommitted(boolean found) {
    readsCommitted = found;
  }

  synchronized void add(Set<String> marks) {
    known = union(known, marks);
  }
}
