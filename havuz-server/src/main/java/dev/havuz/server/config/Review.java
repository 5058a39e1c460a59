package dev.havuz.server.config;

import dev.havuz.server.auth.AuthType;
import dev.havuz.server.auth.ChannelBinding;
import dev.havuz.server.auth.Secret;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds the faults and the traps that lie between settings, each of which is valid alone. */
final class Review {
  private final Draft draft;
  private final Values global;

  private Review(Draft draft) {
    this.draft = draft;
    this.global = draft.global;
  }

  /** Throws for a fault, and adds a warning to the draft for a trap. */
  static void check(Draft draft) throws ConfigException {
    Review review = new Review(draft);
    review.meaningless();
    review.peers();
    review.fleet();
    review.listeners();
    review.databases();
    review.users();
    review.clientTls();
    review.serverTls();
  }

  /** Says it once: not again at each reload. */
  private void meaningless() {
    for (Setting<?> setting : Settings.all()) {
      if (!setting.hasMeaning() && global.has(setting) && !draft.running.has(setting)) {
        draft.warn(setting, "has no effect in Havuz, and can be removed. " + setting.description());
      }
    }
  }

  private void peers() {
    if (!draft.peers.isEmpty() && global.get(Settings.PEER_ID) == 0) {
      draft.warn(Settings.PEER_ID, "not set, so [peers] is not used; give each process its own");
    }
  }

  private void listeners() throws ConfigException {
    if (global.get(Settings.LISTEN_ADDR).isEmpty()) {
      if (global.get(Settings.UNIX_SOCKET_DIR).isEmpty()) {
        throw draft.error(
            Settings.UNIX_SOCKET_DIR, "nothing would listen; set it, or set listen_addr");
      }
      draft.warn(
          Settings.LISTEN_ADDR, "not set, so only the Unix socket listens; set it to take TCP");
    }
  }

  private void databases() throws ConfigException {
    if (draft.databases.isEmpty()) {
      draft.warnings.add(
          draft.origin + ": no databases; add a line like * = host=127.0.0.1 under [databases]");
    }
    for (DatabaseEntry entry : draft.databases.values()) {
      if (entry.hostOrSocket(global).isEmpty()) {
        throw new ConfigException(
            entry.origin() + ": no host, and unix_socket_dir is empty; add host=");
      }
      if (entry.password() != null && entry.user() == null) {
        draft.warnings.add(entry.origin() + ": password is not used without user; add user=");
      }
      if (entry.routing() != null || global.get(Settings.FLEET).isPresent()) {
        ownLogin(entry);
      }
    }
    DatabaseEntry fallback = draft.databases.get(Database.FALLBACK);
    if (fallback != null && fallback.overrides().has(Settings.MAX_DB_CONNECTIONS)) {
      draft.warnings.add(
          fallback.origin()
              + ": max_db_connections under * limits each database, not their total; for a total,"
              + " use max_server_connections");
    }
  }

  /** Hosts are checked, and a fleet's shares are held, whether or not a client has logged in. */
  private void ownLogin(DatabaseEntry entry) throws ConfigException {
    Database database = entry.resolve("", false, global);
    List<Host> hosts = database.target().hosts();
    if (entry.routing() != null && Set.copyOf(hosts).size() < hosts.size()) {
      throw new ConfigException(entry.origin() + ": routing needs each host listed only once");
    }
    if (entry.routing() == null && hosts.size() > 1) {
      // Its connections count against every host, and one that is down gives no places.
      throw new ConfigException(entry.origin() + ": in a fleet, a list of hosts needs routing");
    }
    PoolMode mode = database.override(Settings.POOL_MODE);
    if (entry.routing() == Routing.SPLIT
        && (mode == null ? global.get(Settings.POOL_MODE) : mode) == PoolMode.SESSION) {
      draft.warnings.add(
          entry.origin()
              + ": in session mode no read goes to a replica; set pool_mode=transaction");
    }
    Optional<String> own = database.override(Settings.MONITOR_USER);
    String user = (own == null ? global.get(Settings.MONITOR_USER) : own).orElse(entry.user());
    if (user == null) {
      throw new ConfigException(
          entry.origin()
              + ": "
              + (entry.routing() == null ? "fleet" : "routing")
              + " needs a login of its own; set monitor_user, with its password in auth_file");
    }
    Secret secret =
        user.equals(entry.user()) && entry.password() != null
            ? entry.password()
            : draft.secrets.get(user);
    if (secret == null || secret instanceof Secret.Scram) {
      draft.warnings.add(
          entry.origin()
              + ": no plain password for "
              + user
              + ", who logs in with no client present; that fails if the server asks for one");
    }
  }

  private void fleet() throws ConfigException {
    if (global.get(Settings.FLEET).isPresent()
        && global.get(Settings.MAX_SERVER_CONNECTIONS).filter(limit -> limit > 0).isEmpty()) {
      throw draft.error(Settings.FLEET, "needs a number to share; set max_server_connections");
    }
  }

  private void users() {

    long md5Users = draft.secrets.values().stream().filter(Secret.Md5.class::isInstance).count();
    if (md5Users > 0 && global.get(Settings.AUTH_TYPE) == AuthType.SCRAM_SHA_256) {
      draft.warn(
          Settings.AUTH_TYPE,
          "users with an MD5 secret ("
              + md5Users
              + " in auth_file) cannot log in by SCRAM; give them SCRAM secrets, or use md5");
    }
  }

  private void clientTls() throws ConfigException {
    TlsSettings.Side side = TlsSettings.Side.CLIENT;
    SslMode mode = global.get(side.mode());
    if (mode.enabled()) {
      require(side.mode(), side.keyFile());
      require(side.mode(), side.certFile());
    }
    if (mode.verifiesPeer()) {
      require(side.mode(), side.caFile());
    }
    unusedFiles(side);
  }

  private void serverTls() throws ConfigException {
    TlsSettings.Side side = TlsSettings.Side.SERVER;
    SslMode mode = global.get(side.mode());

    if (global.get(Settings.SERVER_TLS_DIRECT) && !mode.required()) {
      throw draft.error(Settings.SERVER_TLS_DIRECT, "needs server_tls_sslmode = require, or more");
    }
    if (global.get(Settings.SERVER_CHANNEL_BINDING) == ChannelBinding.Mode.REQUIRE
        && !mode.enabled()) {
      throw draft.error(
          Settings.SERVER_CHANNEL_BINDING, "require needs TLS; raise server_tls_sslmode");
    }
    if (mode == SslMode.VERIFY_CA && global.get(side.caFile()).isEmpty()) {
      draft.warn(
          side.mode(),
          "any certificate from a public authority passes; set server_tls_ca_file, or use"
              + " verify-full");
    }
    unusedFiles(side);
  }

  private void require(Setting<?> cause, Setting<Optional<Path>> file) throws ConfigException {
    if (global.get(file).isEmpty()) {
      throw draft.error(cause, global.shown(cause) + " needs " + file + "; set that too");
    }
  }

  private void unusedFiles(TlsSettings.Side side) {
    SslMode mode = global.get(side.mode());
    for (Setting<Optional<Path>> file : List.of(side.keyFile(), side.certFile(), side.caFile())) {
      // Whether clients' authorities are used depends on the rules too, so Access looks at that.
      boolean used =
          file.equals(side.caFile())
              ? mode.verifiesPeer() || side.equals(TlsSettings.Side.CLIENT)
              : mode.enabled();
      if (!used && global.get(file).isPresent()) {
        draft.warn(file, "not used while " + side.mode() + " is " + mode + "; raise that mode");
      }
    }
  }
}
