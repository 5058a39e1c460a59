package dev.havuz.server.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One map of {@code pg_ident.conf}: as whom a system user, or a certificate, may log in. */
public record IdentMap(String name, List<Entry> entries) {
  /** A line. A null {@code user} stands for all. */
  record Entry(String identity, @Nullable String user) {}

  static Map<String, IdentMap> readAll(Path file) throws InvalidValue, ConfigException {
    Map<String, IdentMap> maps = new HashMap<>();
    for (Line line : Word.lines(file)) {
      try {
        List<List<Word>> fields = Word.fields(line.text());
        if (fields.size() != 3) {
          throw new InvalidValue("expected a map's name, a system user and a database user");
        }
        String name = Word.only(fields.get(0), "map").text();
        Word identity = Word.only(fields.get(1), "system user").requireName();
        Word user = Word.only(fields.get(2), "database user").requireName();
        maps.computeIfAbsent(name, key -> new IdentMap(key, new ArrayList<>()))
            .entries
            .add(new Entry(identity.text(), user.is("all") ? null : user.text()));
      } catch (InvalidValue e) {
        throw line.error(e.problem());
      }
    }
    return maps;
  }

  boolean allows(Set<String> identities, String user) {
    return entries.stream()
        .anyMatch(e -> identities.contains(e.identity) && (e.user == null || e.user.equals(user)));
  }
}
