package dev.havuz.server.catalog;

import dev.havuz.pgwire.sql.SqlText;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The objects that some verdicts rest on, and the versions that they had. From these the server can
 * tell whether a verdict still held when it was used. Not changed once it is in a {@link Verdict}.
 */
public final class Basis {
  /** Checking more objects than this costs more than making plans anew. */
  private static final int MAX_OBJECTS = 64;

  /** The kinds of object. Each has code in other catalogs. */
  public enum Part {
    FUNCTIONS,
    RELATIONS,
    WRITTEN_RELATIONS
  }

  private final Map<Part, Set<String>> names = new EnumMap<>(Part.class);
  private final Set<String> versions = new HashSet<>();
  private int objects;
  private volatile @Nullable Map<Part, List<String>> parameters;

  Basis() {}

  public static Basis union(List<Basis> all) {
    if (all.size() == 1) {
      return all.get(0);
    }
    Basis union = new Basis();
    for (Basis basis : all) {
      union.objects = Math.max(union.objects, basis.objects);
      basis.names.forEach((part, some) -> union.of(part).addAll(some));
      union.versions.addAll(basis.versions);
    }
    return union;
  }

  public boolean isEmpty() {
    return objects == 0;
  }

  /** Whether it is too large to check, as when a thousand schemas have a table of one name. */
  public boolean isVast() {
    return objects > MAX_OBJECTS
        || versions.size() > 4 * MAX_OBJECTS
        || count(Part.RELATIONS) + count(Part.FUNCTIONS) > MAX_OBJECTS;
  }

  /** For each part that has any names: an array of those, and an array of the versions. */
  public Map<Part, List<String>> parameters() {
    Map<Part, List<String>> known = parameters;
    if (known == null) {
      Map<Part, List<String>> made = new EnumMap<>(Part.class);
      String allVersions = SqlText.array(versions);
      names.forEach((part, some) -> made.put(part, List.of(SqlText.array(some), allVersions)));
      parameters = known = made;
    }
    return known;
  }

  void add(String name, CatalogEntry entry, boolean written) {
    if (entry.functions > 0 && of(Part.FUNCTIONS).add(name)) {
      objects += entry.functions;
    }
    if (entry.relations > 0 && of(Part.RELATIONS).add(name)) {
      objects += entry.relations;
    }
    if (entry.relations > 0 && written) {
      of(Part.WRITTEN_RELATIONS).add(name);
    }
    if (!isVast()) {
      versions.addAll(entry.versions);
    }
  }

  private int count(Part part) {
    return names.getOrDefault(part, Set.of()).size();
  }

  private Set<String> of(Part part) {
    return names.computeIfAbsent(part, missing -> new HashSet<>());
  }
}
