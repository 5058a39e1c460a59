package dev.havuz.jdbc.spring;

import dev.havuz.jdbc.HavuzDataSource;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.Environment;

/**
 * Applies {@code spring.datasource.hikari.*} and then {@code spring.datasource.havuz.*} to the pool
 * that Spring Boot makes, which it would do only for the pools that it knows.
 */
final class PropertyBinder implements BeanPostProcessor, PriorityOrdered {
  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);

  private final Environment environment;

  PropertyBinder(Environment environment) {
    this.environment = environment;
  }

  /** Before anything wraps the pool, or uses it. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof HavuzDataSource pool && name.equals("dataSource")) {
      String poolName = environment.getProperty("spring.datasource.name");
      if (poolName != null) {
        pool.setPoolName(poolName);
      }
      try {
        bind("spring.datasource.hikari", pool);
      } catch (BindException e) {
        if (!(e.getCause() instanceof UnboundConfigurationPropertiesException unknown)) {
          throw e;
        }
        unknown
            .getUnboundProperties()
            .forEach(property -> LOG.warn("Havuz ignores {}", property.getName()));
      }
      correctAsHikariWould(pool);
      bind("spring.datasource.havuz", pool);
    }
    return bean;
  }

  /** HikariCP ignores these values, so an application may have run for years with one. */
  private static void correctAsHikariWould(HavuzDataSource pool) {
    correct("max-lifetime", pool.getMaxLifetime(), 30_000, 1_800_000, pool::setMaxLifetime);
    correct("idle-timeout", pool.getIdleTimeout(), 10_000, 600_000, pool::setIdleTimeout);
    correct("keepalive-time", pool.getKeepaliveTime(), 30_000, 0, pool::setKeepaliveTime);
    correct(
        "leak-detection-threshold",
        pool.getLeakDetectionThreshold(),
        2_000,
        0,
        pool::setLeakDetectionThreshold);
  }

  private static void correct(String name, long value, long least, long instead, LongConsumer set) {
    if (value != 0 && value < least) {
      LOG.warn(
          "spring.datasource.hikari.{} is under {} ms, so {} applies, as it would in HikariCP",
          name,
          least,
          instead);
      set.accept(instead);
    }
  }

  /** Binds all that it can, and then throws if anything is left. */
  private void bind(String prefix, HavuzDataSource pool) {
    Binder.get(environment)
        .bind(
            prefix,
            Bindable.ofInstance(pool),
            new NoUnboundElementsBindHandler(
                BindHandler.DEFAULT, new UnboundElementsSourceFilter()));
  }
}
