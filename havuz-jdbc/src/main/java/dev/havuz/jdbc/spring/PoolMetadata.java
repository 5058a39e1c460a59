package dev.havuz.jdbc.spring;

import dev.havuz.jdbc.HavuzDataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.metadata.AbstractDataSourcePoolMetadata;

/** What Spring Boot's health check and its {@code jdbc.connections} meters ask of a pool. */
final class PoolMetadata extends AbstractDataSourcePoolMetadata<HavuzDataSource> {
  PoolMetadata(HavuzDataSource dataSource) {
    super(dataSource);
  }

  @Override
  public Integer getActive() {
    return getDataSource().getPoolMXBean().getActiveConnections();
  }

  @Override
  public Integer getIdle() {
    return getDataSource().getPoolMXBean().getIdleConnections();
  }

  @Override
  public Integer getMax() {
    return getDataSource().getMaximumPoolSize();
  }

  @Override
  public Integer getMin() {
    return getDataSource().getMinimumIdle();
  }

  @Override
  public @Nullable String getValidationQuery() {
    return getDataSource().getConnectionTestQuery();
  }

  @Override
  public Boolean getDefaultAutoCommit() {
    return getDataSource().isAutoCommit();
  }
}
