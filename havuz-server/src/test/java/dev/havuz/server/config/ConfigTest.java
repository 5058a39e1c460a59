package dev.havuz.server.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.auth.AuthType;
import dev.havuz.server.auth.Secret;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigTest {
  private static final String INI =
      """
      ; Havuz için örnek
      [databases]
      shop = host=db.example port=6000 dbname=store user=app password='it''s gizli ş' pool_size=5
      "my ""db""\" = timezone = UTC connect_query='set a=1; set b=2' reserve_pool=2 pool_mode=statement
      * = host=::1 min_pool_size=1

      [users]
      ali = pool_size=3 pool_mode=session

      [pgbouncer]
      listen_addr = 127.0.0.1, ::1
      auth_file = $DIR/users.txt
      pool_mode = transaction
      query_wait_timeout = 0.25
      ignore_startup_parameters = IntervalStyle, options
      """;

  private static final String USERS =
      """
      ; comment
      "ali" "çok ""gizli""\" the rest is ignored
      "veli" "old"
      "veli" "md50123456789abcdef0123456789abcdef"
      "guest" ""
      """;

  private ConfigFiles files;

  @BeforeEach
  void writeUsers(@TempDir Path dir) {
    files = new ConfigFiles(dir);
    files.write("users.txt", USERS);
  }

  @Test
  void readsSettings() throws Exception {
    Config config = files.load(INI);

    assertThat(config.get(Settings.LISTEN_ADDR)).containsExactly("127.0.0.1", "::1");
    assertThat(config.get(Settings.QUERY_WAIT_TIMEOUT)).isEqualTo(Duration.ofMillis(250));
    assertThat(config.get(Settings.IGNORE_STARTUP_PARAMETERS))
        .containsExactly("intervalstyle", "options");
    assertThat(config.get(Settings.AUTH_TYPE)).isEqualTo(AuthType.MD5);
    assertThat(config.get(Settings.UNIX_SOCKET_MODE)).isEqualTo(511);
    assertThat(config.get(Settings.THREADS)).isPositive();
    assertThat(config.warnings()).isEmpty();
  }

  @Test
  void readsDatabases() throws Exception {
    Config config = files.load(INI);
    ServerTarget shop = config.database("shop").target();
    Database quoted = config.database("my \"db\"");

    assertThat(config.databases()).extracting(Database::name).containsExactly("my \"db\"", "shop");
    assertThat(List.of(shop.host(), shop.port(), shop.dbname(), shop.forcedUser()))
        .isEqualTo(List.of("db.example", 6000, "store", "app"));
    assertThat(shop.toString()).doesNotContain("gizli");
    assertThat(quoted.host()).isNull();
    assertThat(quoted.target().hosts().get(0).socketPath()).isEqualTo("/tmp/.s.PGSQL.5432");
    assertThat(quoted.target().startupParameters()).isEqualTo(Map.of("timezone", "UTC"));
    assertThat(quoted.target().connectQuery()).isEqualTo("set a=1; set b=2");
    assertThat(quoted.override(Settings.RESERVE_POOL_SIZE)).isEqualTo(2);
  }

  @Test
  void readsSecrets() throws Exception {
    Config config = files.load(INI);

    assertThat(config.secret("ali")).isEqualTo(new Secret.Plain("çok \"gizli\""));
    assertThat(config.secret("veli")).isInstanceOf(Secret.Md5.class);
    assertThat(config.secret("guest")).isEqualTo(new Secret.Plain(""));
    assertThat(config.secret("ALI")).isNull();
    assertThat(
            config.serverSecret(config.database("shop"), config.database("shop").serverUser("ali")))
        .isEqualTo(new Secret.Plain("it's gizli ş"));
    assertThat(config.serverSecret(config.database("shop"), "ali")).isEqualTo(config.secret("ali"));
    assertThat(config.serverSecret(config.database("any"), "ali")).isEqualTo(config.secret("ali"));
  }

  @Test
  void theFallbackServesEveryOtherNameButTheConsole() throws Exception {
    Config config = files.load(INI);
    Database other = config.database("SHOP");

    assertThat(other.fromFallback()).isTrue();
    assertThat(other.target().dbname()).isEqualTo("SHOP");
    assertThat(config.get(Settings.MIN_POOL_SIZE, other, null)).isEqualTo(1);
    assertThat(config.database("pgbouncer")).isNull();
    assertThat(files.load("[databases]\na =").database("b")).isNull();
  }

  @Test
  void userGoesBeforeDatabaseBeforeGlobal() throws Exception {
    Config config = files.load(INI);
    Database shop = config.database("shop");

    assertThat(config.get(Settings.DEFAULT_POOL_SIZE, shop, "ali")).isEqualTo(3);
    assertThat(config.get(Settings.DEFAULT_POOL_SIZE, shop, "veli")).isEqualTo(5);
    assertThat(config.get(Settings.DEFAULT_POOL_SIZE, config.database("x"), null)).isEqualTo(20);
    assertThat(config.get(Settings.POOL_MODE, shop, "veli")).isEqualTo(PoolMode.TRANSACTION);
  }

  @Test
  void zeroOverridesAPoolSizeButNotALimitOrALifetime() throws Exception {
    Config config =
        files.load(
            """
            [databases]
            a = pool_size=0 max_db_connections=0 server_lifetime=0.0
            [pgbouncer]
            max_db_connections = 7
            """);
    Database a = config.database("a");

    assertThat(config.get(Settings.DEFAULT_POOL_SIZE, a, null)).isZero();
    assertThat(config.get(Settings.MAX_DB_CONNECTIONS, a, null)).isEqualTo(7);
    assertThat(config.get(Settings.SERVER_LIFETIME, a, null)).hasHours(1);
  }

  @Test
  void theLastEntryWinsAcrossSectionsAndIncludes() throws Exception {
    files.write("more.ini", "max_client_conn = 2\n[databases]\nshop = host=b\n");
    Config config = files.load(INI + "max_client_conn = 1\n%include $DIR/more.ini\nlate =\n");

    assertThat(config.get(Settings.MAX_CLIENT_CONN)).isEqualTo(2);
    assertThat(config.database("shop").target().forcedUser()).isNull();
    assertThat(config.database("late").fromFallback()).isFalse();
  }

  @Test
  void filesAsPeopleSaveThemGiveTheSameResult() throws Exception {
    Config clean = files.load(INI);
    List<UnaryOperator<String>> habits =
        List.of(
            text -> "\uFEFF" + text,
            text -> text.replace("\n", "\r\n"),
            text -> text.replace("\n", " \t\n\t").replace(" = ", "\t=\t"),
            String::strip,
            text -> text.replace("[users]", "[ USERS ] ; who").replace("shop =", "'shop'="),
            text -> text.replace("listen_addr", "LISTEN_ADDR").replace("pool_size", "POOL_SIZE"),
            text -> text.replace("transaction", "TRANSACTION"));

    for (UnaryOperator<String> habit : habits) {
      files.write("users.txt", habit.apply(USERS));
      Config config = files.load(habit.apply(INI));
      Database shop = config.database("shop");

      assertThat(config.rows()).isEqualTo(clean.rows());
      assertThat(shop.target()).isEqualTo(clean.database("shop").target());
      assertThat(config.get(Settings.DEFAULT_POOL_SIZE, shop, "ali")).isEqualTo(3);
      assertThat(config.secret("ali")).isEqualTo(clean.secret("ali"));
    }
  }

  @Test
  void onlyCommentsMayBeInAnotherEncoding() throws Exception {
    Path file = files.dir().resolve("latin1.ini");

    Files.writeString(file, "; café\n[databases]\na =\n", ISO_8859_1);
    assertThat(Config.load(file).databases()).hasSize(1);

    Files.writeString(file, "[databases]\na = user=u password=café\n", ISO_8859_1);
    assertThatThrownBy(() -> Config.load(file)).hasMessageContaining(":2: this line is not UTF-8");
  }

  @Test
  void theCheckQueryIsEmptyOrAbsentOrSql() throws Exception {
    String start = "[pgbouncer]\nserver_check_query =";

    assertThat(files.load("").get(Settings.SERVER_CHECK_QUERY)).contains("");
    assertThat(files.load(start).get(Settings.SERVER_CHECK_QUERY)).isEmpty();
    assertThat(files.load(start + "select 1").get(Settings.SERVER_CHECK_QUERY))
        .contains("select 1");
  }

  @Test
  void showsRowsAsPgBouncerDoes() throws Exception {
    assertThat(files.load(INI).rows())
        .contains(
            new Config.Row("query_wait_timeout", "0.25", "120", true),
            new Config.Row("server_lifetime", "3600", "3600", true),
            new Config.Row("unix_socket_mode", "511", "0777", false),
            new Config.Row("server_check_query", "<empty>", "<empty>", true),
            new Config.Row("client_tls_protocols", "secure", "secure", true),
            new Config.Row("log_connections", "1", "1", true),
            new Config.Row("conffile", files.dir() + "/h.ini", "", true));
  }

  @Test
  void aReloadKeepsWhatNeedsARestart() throws Exception {
    Config running = files.load(INI);
    files.write("h.ini", INI + "listen_port = 7000\nunix_socket_dir = /run\nmin_pool_size = 4\n");
    files.write("users.txt", "\"new\" \"x\"");

    Config reloaded = running.reload().reload();

    assertThat(reloaded.get(Settings.MIN_POOL_SIZE)).isEqualTo(4);
    assertThat(reloaded.secret("new")).isNotNull();
    assertThat(reloaded.secret("ali")).isNull();
    assertThat(reloaded.get(Settings.LISTEN_PORT)).isEqualTo(6432);
    assertThat(reloaded.database("my \"db\"").target().host()).isEqualTo("/tmp");

    assertThat(reloaded.warnings().get(0)).contains("h.ini:16: listen_port", "stays '6432'");
    assertThat(reloaded.warnings().get(1)).contains("unix_socket_dir", "needs a restart");
    assertThat(running.get(Settings.MIN_POOL_SIZE)).isZero();
  }

  @Test
  void targetsDifferOnlyWhenConnectionsMustBeReplaced() throws Exception {
    ServerTarget before = shop(INI);

    assertThat(shop(INI.replace("pool_size=5", "pool_size=6"))).isEqualTo(before);
    assertThat(shop(INI.replace("gizli", "other"))).isNotEqualTo(before);
    assertThat(shop(INI + "server_tls_sslmode = require")).isNotEqualTo(before);
  }

  @Test
  void readsHostListsAndPeers() throws Exception {
    Config config =
        files.load(
            """
            [databases]
            a = host=b,::1,/run/pg,@pg port=1 load_balance_hosts=disable pool_size=-1
            local =
            [peers]
            2 = host=/run/two pool_size=3
            1 = host=one port=7000
            [pgbouncer]
            unix_socket_dir = @havuz
            """);
    Database a = config.database("a");

    assertThat(a.target().hosts())
        .extracting(Host::isUnixSocket)
        .containsExactly(false, false, true, true);
    assertThat(a.balancing()).isEqualTo(HostBalancing.DISABLE);
    assertThat(a.override(Settings.DEFAULT_POOL_SIZE)).isNull();
    assertThat(config.database("local").target().host()).isEqualTo("@havuz");
    assertThat(config.peers())
        .containsExactly(
            new Peer(1, new Host("one", 7000), null), new Peer(2, new Host("/run/two", 6432), 3));
    assertThat(config.warnings()).anyMatch(line -> line.contains("[peers] is not used"));
  }

  @Test
  void saysOnceThatASettingHasNoEffect() throws Exception {
    Config config = files.load(INI + "sbuf_loopcnt = 9");

    assertThat(config.warnings())
        .singleElement()
        .asString()
        .contains("sbuf_loopcnt: has no effect");
    assertThat(config.reload().warnings()).isEmpty();
  }

  @Test
  void warnsOfTraps() throws Exception {
    Config config =
        files.load(
            """
            [databases]
            * = password=x max_db_connections=5
            [pgbouncer]
            admin_users = ali ; the boss
            server_tls_ca_file = ca.pem
            """);

    assertThat(String.join("\n", config.warnings()))
        .contains(
            "h.ini:4: admin_users: a ; or # after a value is part of the value",
            "only the Unix socket listens",
            "password is not used without user",
            "limits each database, not their total",
            "no client can log in",
            "server_tls_ca_file: not used while server_tls_sslmode is prefer");
    assertThat(files.load("").warnings()).anyMatch(line -> line.contains("no databases"));
    assertThat(files.load(INI + "auth_type = scram-sha-256").warnings())
        .anyMatch(line -> line.contains("users with an MD5 secret"));
  }

  private ServerTarget shop(String ini) throws ConfigException {
    return files.load(ini).database("shop").target();
  }
}
