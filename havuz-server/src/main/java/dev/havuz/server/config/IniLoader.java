package dev.havuz.server.config;

import dev.havuz.pgwire.Wire;
import dev.havuz.server.config.IniReader.Entry;
import dev.havuz.server.config.ValueType.Value;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Gives the entries of {@code pgbouncer.ini} their meaning. A later entry replaces an earlier. */
final class IniLoader {
  private final Draft draft;

  private IniLoader(Draft draft) {
    this.draft = draft;
  }

  private IniLoader(Path file) {
    draft = new Draft(file.toString());
    draft.global =
        draft.global.with(
            Settings.CONFFILE, new Value<>(Optional.of(file), file.toString()), draft.origin);
  }

  static Draft load(Path file) throws ConfigException {
    IniLoader loader = new IniLoader(file);
    for (Entry entry : IniReader.read(file)) {
      try {
        loader.apply(entry);
      } catch (InvalidValue e) {
        throw entry.error(e.problem());
      }
    }
    if (loader.draft.global.get(Settings.CONFFILE).isEmpty()) {
      throw loader.draft.error(Settings.CONFFILE, "a reload needs a file; name one or remove this");
    }
    loader.readAuthFile();
    return loader.draft;
  }

  /** Returns a copy with one line of {@code [pgbouncer]} changed, as SET does. */
  static Draft amend(Draft base, String name, String value) throws ConfigException {
    Draft draft = base.copy();
    try {
      Setting<?> setting = Keys.setting(Section.PGBOUNCER, name);
      if (setting.needsRestart()) {
        throw new InvalidValue("a change needs a restart");
      }
      draft.global = draft.global.with(setting, value, "SET");
      if (setting.equals(Settings.AUTH_FILE)) {
        draft.secrets.clear();
        new IniLoader(draft).readAuthFile();
      }
    } catch (InvalidValue e) {
      throw new ConfigException(e.in(name).problem());
    }
    return draft;
  }

  private void apply(Entry entry) throws InvalidValue {
    switch (entry.section()) {
      case PGBOUNCER -> applySetting(entry);
      case DATABASES -> applyDatabase(entry);
      case USERS -> applyUser(entry);
      case PEERS -> applyPeer(entry);
    }
  }

  private void applySetting(Entry entry) throws InvalidValue {
    Setting<?> setting = Keys.setting(Section.PGBOUNCER, Wire.lowerAscii(entry.key()));
    try {
      draft.global = draft.global.with(setting, entry.value(), entry.line().origin());
    } catch (InvalidValue e) {
      throw e.in(setting + " = " + entry.value());
    }
    if (entry.seemsToEndInComment()) {
      draft.warnings.add(entry.commentWarning());
    }
  }

  private void applyDatabase(Entry entry) throws InvalidValue {
    if (entry.key().equals(Database.CONSOLE)) {
      throw new InvalidValue(
          "the name pgbouncer is the admin console's; pick another, with dbname=pgbouncer");
    }
    try {
      draft.databases.put(entry.key(), DatabaseEntry.parse(entry.value(), entry.line().origin()));
    } catch (InvalidValue e) {
      throw inEntry(e, "database", entry);
    }
  }

  private void applyUser(Entry entry) throws InvalidValue {
    try {
      Map<String, String> pairs = ConnectionString.parse(Section.USERS, entry.value());
      draft.users.put(entry.key(), Values.overrides(Section.USERS, pairs, entry.line().origin()));
    } catch (InvalidValue e) {
      throw inEntry(e, "user", entry);
    }
  }

  private void applyPeer(Entry entry) throws InvalidValue {
    try {
      Peer peer = Peer.parse(entry.key(), entry.value(), entry.line().origin());
      draft.peers.put(peer.id(), peer);
    } catch (InvalidValue e) {
      throw inEntry(e, "peer", entry);
    }
  }

  /** A setting under the wrong header is read as the name of a database or a user. */
  private static InvalidValue inEntry(InvalidValue fault, String kind, Entry entry) {
    boolean misplaced =
        Keys.isKnown(Section.PGBOUNCER, Wire.lowerAscii(entry.key()))
            && !entry.value().contains("=");
    return misplaced
        ? new InvalidValue(entry.key() + " is in " + entry.section() + "; move it to [pgbouncer]")
        : fault.in(kind + " " + entry.key());
  }

  private void readAuthFile() throws ConfigException {
    Optional<Path> file = draft.global.get(Settings.AUTH_FILE);
    try {
      if (file.isPresent()) {
        draft.secrets.putAll(AuthFile.read(file.get()));
      }
    } catch (InvalidValue e) {
      String written = draft.global.shown(Settings.AUTH_FILE);
      throw draft.error(Settings.AUTH_FILE, IniReader.withCommentHint(e.problem(), written));
    }
  }
}
