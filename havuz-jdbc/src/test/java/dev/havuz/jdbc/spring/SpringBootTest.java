package dev.havuz.jdbc.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.havuz.jdbc.HavuzDataSource;
import dev.havuz.jdbc.Postgres;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jdbc.metadata.CompositeDataSourcePoolMetadataProvider;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

class SpringBootTest {
  private static final String SWITCH = "spring.datasource.type=dev.havuz.jdbc.HavuzDataSource";

  @EnableAutoConfiguration
  static class Application {}

  private static ConfigurableApplicationContext start(String... properties) {
    return new SpringApplicationBuilder(Application.class)
        .bannerMode(Banner.Mode.OFF)
        .properties(
            "spring.datasource.url=" + Postgres.url(),
            "spring.datasource.username=postgres",
            "spring.datasource.hikari.maximum-pool-size=1",
            "spring.datasource.hikari.pool-name=shop",
            "spring.datasource.hikari.allow-pool-suspension=true",
            "spring.datasource.hikari.connection-init-sql=SET work_mem = '9MB'",
            "spring.datasource.hikari.data-source-properties.ApplicationName=till")
        .properties(properties)
        .run();
  }

  private static String tenantOfTheNextRequest(ConfigurableApplicationContext application) {
    JdbcTemplate sql = application.getBean(JdbcTemplate.class);
    application
        .getBean(TransactionTemplate.class)
        .executeWithoutResult(transaction -> sql.execute("SET app.tenant = 'acme'"));
    return sql.queryForObject("SHOW app.tenant", String.class);
  }

  @Test
  void theDependencyAloneChangesNothing() {
    try (ConfigurableApplicationContext application = start()) {
      assertThat(application.getBean(DataSource.class)).isInstanceOf(HikariDataSource.class);
      assertThat(tenantOfTheNextRequest(application)).isEqualTo("acme");
    }
  }

  @Test
  void onePropertySwitchesAndHikarisValuesStillApply() {
    HavuzDataSource pool;
    try (ConfigurableApplicationContext application =
        start(SWITCH, "spring.datasource.havuz.queue-limit=7")) {
      pool = application.getBean(HavuzDataSource.class);
      assertThat(tenantOfTheNextRequest(application)).isEmpty();
      JdbcTemplate sql = application.getBean(JdbcTemplate.class);
      assertThat(sql.queryForObject("SHOW work_mem", String.class)).isEqualTo("9MB");
      assertThat(sql.queryForObject("SHOW application_name", String.class)).isEqualTo("till");
      assertThat(pool.getQueueLimit()).isEqualTo(7);

      MeterRegistry meters = new SimpleMeterRegistry();
      application.getBean(MeterBinder.class).bindTo(meters);
      assertThat(meters.get("havuz.connections.idle").tag("pool", "shop").gauge().value()).isOne();
      assertThat(meters.get("havuz.connections.acquire").functionTimer().count())
          .isGreaterThanOrEqualTo(4);
      assertThat(
              new CompositeDataSourcePoolMetadataProvider(
                      application.getBeansOfType(DataSourcePoolMetadataProvider.class).values())
                  .getDataSourcePoolMetadata(pool)
                  .getMax())
          .isOne();
    }
    assertThat(pool.isClosed()).isTrue();
  }

  @Test
  void timesThatHikariIgnoresAreIgnoredUnderItsPrefix() {
    String[] times = {
      "spring.datasource.hikari.max-lifetime=600",
      "spring.datasource.hikari.keepalive-time=60",
      "spring.datasource.hikari.leak-detection-threshold=30"
    };
    try (ConfigurableApplicationContext before = start(times);
        ConfigurableApplicationContext after = start(SWITCH, times[0], times[1], times[2])) {
      before.getBean(JdbcTemplate.class).execute("SELECT 1");
      assertThat(after.getBean(HavuzDataSource.class))
          .usingRecursiveComparison()
          .comparingOnlyFields("maxLifetime", "keepaliveTime", "leakDetectionThreshold")
          .isEqualTo(before.getBean(HikariDataSource.class));
    }
  }

  @Test
  void aMisspeltHavuzPropertyStopsTheStart() {
    assertThatThrownBy(() -> start(SWITCH, "spring.datasource.havuz.queue-limt=7"))
        .hasStackTraceContaining("queue-limt");
  }
}
