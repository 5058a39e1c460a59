package dev.havuz.server.e2e.harness;

import dev.havuz.testkit.wire.BackendMessage;
import dev.havuz.testkit.wire.BodyReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Puts one client's ParameterStatus messages in a form that two runs share. Adjacent ones are
 * sorted. PostgreSQL 13 reports each change as it happens, so there they are also folded into the
 * net changes before ReadyForQuery, which is what later versions send.
 */
final class ParameterReports {
  private final boolean fold;
  private final List<Map.Entry<String, String>> pending = new ArrayList<>();
  private final Map<String, String> known = new HashMap<>();

  ParameterReports(int serverVersion) {
    this.fold = serverVersion < 14;
  }

  void add(BackendMessage report) {
    BodyReader body = report.body();
    String name = body.cstring();
    // A pooler describes itself with these, and PostgreSQL has none of them.
    if (!name.startsWith("pgbouncer.")) {
      pending.add(Map.entry(name, body.cstring()));
    }
  }

  /** Returns the reports that belong ahead of a message of this type. */
  List<String> takeBefore(char type) {
    if (fold && type != 'Z') {
      return List.of();
    }
    List<Map.Entry<String, String>> due = fold ? netChanges() : List.copyOf(pending);
    pending.clear();
    return due.stream().sorted(Map.Entry.comparingByKey()).map(Object::toString).toList();
  }

  private List<Map.Entry<String, String>> netChanges() {
    Map<String, String> latest = new TreeMap<>();
    pending.forEach(report -> latest.put(report.getKey(), report.getValue()));
    latest.entrySet().removeAll(known.entrySet());
    known.putAll(latest);
    return List.copyOf(latest.entrySet());
  }
}
