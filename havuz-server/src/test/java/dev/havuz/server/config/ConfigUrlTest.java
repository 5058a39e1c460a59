package dev.havuz.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.auth.AuthType;
import dev.havuz.server.auth.Secret;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigUrlTest {
  @Test
  void poolsOneDatabaseOnLoopbackBehindItsOwnPassword() throws Exception {
    Config config = Config.fromUrl("postgres://app:p%40ss+%C5%9F@db/shop?sslmode=verify-full");

    assertThat(config.get(Settings.POOL_MODE)).isEqualTo(PoolMode.TRANSACTION);
    assertThat(config.get(Settings.LISTEN_ADDR)).containsExactly("127.0.0.1");
    assertThat(config.get(Settings.LISTEN_PORT)).isEqualTo(6432);
    assertThat(config.get(Settings.UNIX_SOCKET_DIR)).isEmpty();
    assertThat(config.get(Settings.AUTH_TYPE)).isEqualTo(AuthType.SCRAM_SHA_256);
    assertThat(config.get(Settings.ADMIN_USERS)).containsExactly("app");
    assertThat(config.get(Settings.SERVER_TLS_SSLMODE)).isEqualTo(SslMode.VERIFY_FULL);
    assertThat(config.secret("app")).isEqualTo(new Secret.Plain("p@ss+ş"));
    assertThat(config.database("other")).isNull();
    assertThat(config.warnings()).isEmpty();
    assertThat(config.reload()).isSameAs(config);
  }

  @ParameterizedTest
  @CsvSource({
    "postgresql://u:p@my_db:6000/shop, my_db, 6000",
    "POSTGRES://u:p@[::1]:6000/shop, ::1, 6000",
    "postgres://u:p@%2Frun%2Fpostgresql/shop, /run/postgresql, 5432",
    "postgres:///shop?user=u&password=p&host=/run&port=1, /run, 1",
    "postgres://u:p:#?@/shop, localhost, 5432",
    "postgres://u:p@db, db, 5432"
  })
  void readsLibpqsForms(String url, String host, int port) throws Exception {
    Config config = Config.fromUrl(url, 0);
    ServerTarget target = config.database("shop").target();

    assertThat(target.host()).isEqualTo(host);
    assertThat(target.port()).isEqualTo(port);
    assertThat(target.dbname()).isEqualTo("shop");
    assertThat(config.get(Settings.LISTEN_PORT)).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "sslrootcert=system, verify-full",
    "sslmode=require&sslrootcert=ca.pem, verify-ca",
    "sslmode=require&sslrootcert=, require",
    "sslmode=require&channel_binding=require&connect_timeout=5, require"
  })
  void checksTheServerWhereLibpqWould(String parameters, String mode) throws Exception {
    Config config = Config.fromUrl("postgres://u:p@db/shop?" + parameters);

    assertThat(config.get(Settings.SERVER_TLS_SSLMODE)).hasToString(mode);
  }

  @ParameterizedTest
  @CsvSource({
    "postgres://u@db/shop, needs a user and a password",
    "postgres://u:@db/shop, needs a user and a password",
    "postgres://:hunter2@db/shop, needs a user and a password",
    "mysql://u:hunter2@db/shop, expected postgres://",
    "postgres://u:a@hunter2@db/shop, write @ as %40",
    "postgres://u:1/hunter2@db/shop, / as %2F",
    "postgres://u:hunter2%@db/shop, write % itself as %25",
    "postgres://u:hunter2%00@db/shop, does not give UTF-8",
    "postgres://u:p@db:hunter2/shop, port: expected",
    "postgres://u:p@db/shop?sslmode=hunter2, 'disable, allow'",
    "postgres://u:hunter2@db/shop?sslrootcert=system&sslmode=require, needs sslmode=verify-full",
    "postgres://u:p@db/shop?hunter2=1, Havuz does not support"
  })
  void faultsNeverRepeatTheUrl(String url, String expected) {
    assertThatThrownBy(() -> Config.fromUrl(url))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(expected)
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }
}
