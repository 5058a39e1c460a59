package dev.havuz.server.backend;

import com.github.benmanes.caffeine.cache.Interner;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The values of ParameterStatus messages. Equal maps are one object, since every change of client
 * compares the backend's with the client's.
 */
public final class Reported {
  private static final Interner<Map<String, String>> KNOWN = Interner.newWeakInterner();

  private Reported() {}

  /** Takes a map that nobody will change. */
  static Map<String, String> of(Map<String, String> parameters) {
    return KNOWN.intern(Collections.unmodifiableMap(parameters));
  }

  public static Map<String, String> with(
      Map<String, String> parameters, String name, String value) {
    Map<String, String> changed = new LinkedHashMap<>(parameters);
    changed.put(name, value);
    return of(changed);
  }
}
