package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariConfig;
import org.junit.jupiter.api.Test;
import org.springframework.beans.BeanWrapperImpl;

class ConfigTest extends PoolFixture {
  @Test
  void propertiesHaveHikariCpsTypesAndDefaults() {
    HikariConfig hikari = new HikariConfig();
    hikari.setJdbcUrl("jdbc:h2:mem:");
    hikari.validate();
    HavuzDataSource havuz = new HavuzDataSource();
    havuz.setJdbcUrl("jdbc:h2:mem:");
    BeanWrapperImpl theirs = new BeanWrapperImpl(hikari);
    BeanWrapperImpl ours = new BeanWrapperImpl(havuz);
    String names =
        "jdbcUrl username password driverClassName dataSourceProperties maximumPoolSize minimumIdle"
            + " connectionTimeout idleTimeout maxLifetime keepaliveTime validationTimeout"
            + " leakDetectionThreshold connectionInitSql connectionTestQuery autoCommit readOnly"
            + " transactionIsolation schema catalog initializationFailTimeout";
    for (String name : names.split(" ", -1)) {
      assertThat(ours.getPropertyValue(name)).as(name).isEqualTo(theirs.getPropertyValue(name));
      assertThat(ours.getPropertyType(name)).as(name).isEqualTo(theirs.getPropertyType(name));
      assertThat(ours.isWritableProperty(name)).as(name).isTrue();
    }
  }

  @Test
  void aBadValueIsNamed() {
    assertThatThrownBy(() -> pool.setMaximumPoolSize(0))
        .hasMessage("maximumPoolSize must be at least 1, not 0");
    assertThatThrownBy(() -> pool.setTransactionIsolation("strict")).hasMessageEndingWith("strict");
    assertThatThrownBy(pool::getConnection).hasMessageContaining("needs a jdbcUrl");
    pool.setJdbcUrl("jdbc:nothing://user:secret@host");
    assertThatThrownBy(pool::getConnection)
        .hasMessageContaining("jdbc:nothing:")
        .hasMessageNotContaining("secret");
    pool.setDriverClassName("org.h2.Driver");
    assertThatThrownBy(pool::getConnection).hasMessageContaining("org.h2.Driver does not take");
    pool.setDriverClassName("no.Such");
    assertThatThrownBy(pool::getConnection).hasMessageContaining("driverClassName no.Such");
  }

  @Test
  void whatShapesAConnectionIsFixedOnceItRuns() throws Exception {
    org.h2.jdbcx.JdbcDataSource source = new org.h2.jdbcx.JdbcDataSource();
    source.setURL("jdbc:h2:mem:");
    pool.setDataSource(source);
    assertThat(ask("SELECT 1")).isEqualTo("1");
    assertThatThrownBy(() -> pool.setSchema("shop")).hasMessageContaining("schema cannot change");
    pool.close();
    assertThatThrownBy(pool::getConnection).hasMessageContaining("has been closed");
  }
}
