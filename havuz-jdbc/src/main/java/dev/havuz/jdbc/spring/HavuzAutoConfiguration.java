package dev.havuz.jdbc.spring;

import dev.havuz.jdbc.HavuzDataSource;
import dev.havuz.jdbc.HavuzMetrics;
import io.micrometer.core.instrument.binder.MeterBinder;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Gives the pool that Spring Boot makes its properties, and every Havuz pool its metrics. */
@AutoConfiguration
@ConditionalOnClass(DataSourceUnwrapper.class)
public class HavuzAutoConfiguration {
  @Bean
  @ConditionalOnProperty(
      name = "spring.datasource.type",
      havingValue = "dev.havuz.jdbc.HavuzDataSource")
  static PropertyBinder havuzPropertyBinder(Environment environment) {
    return new PropertyBinder(environment);
  }

  @Bean
  DataSourcePoolMetadataProvider havuzPoolMetadataProvider() {
    return dataSource -> {
      HavuzDataSource pool = DataSourceUnwrapper.unwrap(dataSource, HavuzDataSource.class);
      return pool == null ? null : new PoolMetadata(pool);
    };
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static class Metrics {
    @Bean
    MeterBinder havuzMetrics(ObjectProvider<DataSource> dataSources) {
      return registry -> {
        for (DataSource dataSource : dataSources) {
          HavuzDataSource pool = DataSourceUnwrapper.unwrap(dataSource, HavuzDataSource.class);
          if (pool != null) {
            new HavuzMetrics(pool).bindTo(registry);
          }
        }
      };
    }
  }
}
