package dev.havuz.jdbc;

import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.LongAdder;
import javax.management.JMException;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts what a pool does, and reads what it holds. All is zero until the pool starts. */
final class Statistics implements HavuzPoolMXBean {
  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);

  private final LongAdder borrows = new LongAdder();
  private final LongAdder waitNanos = new LongAdder();
  private final LongAdder timeouts = new LongAdder();
  private volatile @Nullable Lender lender;
  private volatile @Nullable Advisor advisor;
  private volatile @Nullable ObjectName registered;

  void watch(Lender started, Advisor itsAdvisor) {
    advisor = itsAdvisor;
    lender = started;
  }

  /** A pool that JMX cannot show still works. */
  void register(String pool) {
    try {
      ObjectName name = new ObjectName("dev.havuz:type=Pool,name=" + ObjectName.quote(pool));
      ManagementFactory.getPlatformMBeanServer()
          .registerMBean(
              new javax.management.StandardMBean(this, HavuzPoolMXBean.class, true), name);
      registered = name;
    } catch (JMException e) {
      LOG.warn("{} is not in JMX: {}", pool, e.toString());
    }
  }

  void unregister() {
    try {
      if (registered != null) {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(registered);
      }
    } catch (JMException e) {
      LOG.debug("{} had already left JMX", registered, e);
    }
  }

  void borrowed() {
    borrows.increment();
  }

  void waited(long nanos) {
    waitNanos.add(nanos);
  }

  void timedOut() {
    timeouts.increment();
  }

  @Override
  public int getActiveConnections() {
    return lender == null ? 0 : lender.backends.loans().size();
  }

  @Override
  public int getIdleConnections() {
    return Math.max(0, getTotalConnections() - getActiveConnections());
  }

  @Override
  public int getTotalConnections() {
    return lender == null ? 0 : lender.backends.count();
  }

  @Override
  public int getThreadsAwaitingConnection() {
    return lender == null ? 0 : lender.waiting();
  }

  @Override
  public long getBorrowCount() {
    return borrows.sum();
  }

  @Override
  public double getWaitTimeMillis() {
    return waitNanos.sum() / 1e6;
  }

  @Override
  public long getTimeoutCount() {
    return timeouts.sum();
  }

  @Override
  public String getSizingAdvice() {
    return advisor == null ? "" : advisor.advice();
  }

  @Override
  public void softEvictConnections() {
    if (lender != null) {
      lender.backends.pool.renew();
      lender.recall();
    }
  }
}
