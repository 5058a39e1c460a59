package dev.havuz.server.session;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.havuz.server.backend.Assignment;
import dev.havuz.server.backend.Marks;
import dev.havuz.server.catalog.Footprint;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The settings by which a session differs from a fresh backend. Immutable, and compared by
 * identity: a backend whose occupant is this very object needs no fence.
 */
final class SessionSettings {
  static final String APPLICATION_NAME = "application_name";

  /**
   * Built-in settings that leave no trace in a prepared statement. The path is one: the server
   * analyses a statement anew when it differs, and a {@link Definition} holds what it would not.
   */
  private static final Set<String> TRACELESS =
      Set.of(
          APPLICATION_NAME,
          "search_path",
          "statement_timeout",
          "lock_timeout",
          "transaction_timeout",
          "idle_in_transaction_session_timeout",
          "idle_session_timeout",
          "client_min_messages",
          "synchronous_commit");

  private static final int MAX_STARTUP_BYTES = 256 * 1024;
  private static final int ENTRY_BYTES = 1024;

  /** The clients of one application log in alike, and then share all but the outer object. */
  private static final Cache<List<Map.Entry<String, String>>, SessionSettings> STARTUPS =
      Caffeine.newBuilder()
          .maximumWeight(MAX_STARTUP_BYTES)
          .<Object, SessionSettings>weigher((key, settings) -> ENTRY_BYTES + (int) settings.bytes())
          .executor(Runnable::run)
          .build();

  private final Map<String, String> values;
  private final Set<String> marks;
  private final String analysisKey;
  private final String fullKey;
  private final String commonKey;
  private final List<Assignment> personal;

  /**
   * Takes wire strings by lower-case name.
   *
   * @param marks see {@link Marks}; those of the values are added
   */
  SessionSettings(Map<String, String> values, Set<String> marks) {
    this.values = values;
    this.marks =
        Marks.union(
            marks,
            values.keySet().stream().filter(Footprint::isCustom).collect(Collectors.toSet()));
    SortedMap<String, String> sorted = new TreeMap<>(values);
    String markList = new TreeSet<>(this.marks).toString();
    this.analysisKey = key(sorted, SessionSettings::affectsAnalysis, "");
    this.commonKey = key(sorted, name -> !isPersonal(name), markList);
    this.fullKey = key(sorted, name -> true, markList);
    this.personal =
        sorted.entrySet().stream()
            .filter(setting -> isPersonal(setting.getKey()))
            .map(setting -> new Assignment(setting.getKey(), setting.getValue()))
            .toList();
  }

  private SessionSettings(SessionSettings equal) {
    this.values = equal.values;
    this.marks = equal.marks;
    this.analysisKey = equal.analysisKey;
    this.commonKey = equal.commonKey;
    this.fullKey = equal.fullKey;
    this.personal = equal.personal;
  }

  /** Always a new object, or two clients would pass for one. */
  static SessionSettings atLogin(Map<String, String> startup) {
    // A list, since the order in which they are made can matter.
    return new SessionSettings(
        STARTUPS.get(
            List.copyOf(startup.entrySet()), key -> new SessionSettings(startup, Set.of())));
  }

  /** Custom settings are left out, so that tenants share plans. */
  static boolean affectsAnalysis(String name) {
    return !Footprint.isCustom(name) && !TRACELESS.contains(name);
  }

  Map<String, String> values() {
    return values;
  }

  /** About how much memory they take: each value, and its copies in the keys. */
  long bytes() {
    return 4L * fullKey.length();
  }

  Set<String> marks() {
    return marks;
  }

  /** The same object for sessions in which the server would analyse any statement alike. */
  Object analysisKey() {
    return analysisKey;
  }

  /** The same object for sessions whose settings are all equal. */
  Object fullKey() {
    return fullKey;
  }

  /** The same object for sessions that differ only in their {@link #personal} settings. */
  Object commonKey() {
    return commonKey;
  }

  Map<String, String> commonValues() {
    Map<String, String> common = new LinkedHashMap<>(values);
    common.keySet().removeIf(SessionSettings::isPersonal);
    return common;
  }

  /** The settings that tell one tenant or process of an application from another. */
  List<Assignment> personal() {
    return personal;
  }

  private static boolean isPersonal(String name) {
    return Footprint.isCustom(name) || name.equals("search_path") || name.equals(APPLICATION_NAME);
  }

  private static String key(
      SortedMap<String, String> values, Predicate<String> included, String suffix) {
    StringBuilder key = new StringBuilder();
    values.forEach(
        (name, value) -> {
          if (included.test(name)) {
            key.append(name).append('\0').append(value).append('\0');
          }
        });
    return key.append(suffix).toString().intern();
  }
}
