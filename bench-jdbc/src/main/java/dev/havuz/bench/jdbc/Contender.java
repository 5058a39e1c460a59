package dev.havuz.bench.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.havuz.jdbc.HavuzDataSource;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;

/** The pools, each of a fixed size and otherwise with its defaults. */
public enum Contender {
  HIKARI,
  AGROAL,
  HAVUZ,
  /** Havuz with {@code resetSession=false}, which does the same work as the others. */
  NO_RESET,
  /** Havuz with {@code deferReset=false}, as when the reset cannot be deferred. */
  NO_DEFER;

  DataSource open(String url, int size) throws SQLException {
    String driver =
        url.equals(StubDriver.URL)
            ? StubDriver.class.getName()
            : DriverManager.getDriver(url).getClass().getName();
    return switch (this) {
      case HIKARI -> {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setDriverClassName(driver);
        config.setMaximumPoolSize(size);
        yield new HikariDataSource(config);
      }
      case AGROAL -> {
        // No initial size: a borrower that races with that filling can wait out its time-out.
        AgroalDataSourceConfigurationSupplier config = new AgroalDataSourceConfigurationSupplier();
        config
            .connectionPoolConfiguration()
            .minSize(size)
            .maxSize(size)
            .acquisitionTimeout(Duration.ofSeconds(30))
            .connectionFactoryConfiguration()
            .jdbcUrl(url)
            .connectionProviderClassName(driver);
        yield AgroalDataSource.from(config);
      }
      case HAVUZ, NO_RESET, NO_DEFER -> {
        HavuzDataSource pool = new HavuzDataSource();
        pool.setJdbcUrl(url);
        pool.setDriverClassName(driver);
        pool.setMaximumPoolSize(size);
        pool.setResetSession(this != NO_RESET);
        pool.setDeferReset(this != NO_DEFER);
        yield pool;
      }
    };
  }
}
