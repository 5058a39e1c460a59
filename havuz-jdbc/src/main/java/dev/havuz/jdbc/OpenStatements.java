package dev.havuz.jdbc;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The statements that a borrower has open. There is seldom more than one, which needs no lock. */
final class OpenStatements {
  private static final VarHandle FIRST =
      Fields.of(MethodHandles.lookup(), "first", StatementHandle.class);

  private volatile @Nullable StatementHandle<?> first;

  /** Guarded by this, under which nothing blocks. */
  private volatile @Nullable Set<StatementHandle<?>> others;

  void add(StatementHandle<?> statement) {
    if (!FIRST.compareAndSet(this, null, statement)) {
      synchronized (this) {
        if (others == null) {
          others = new HashSet<>();
        }
        others.add(statement);
      }
    }
  }

  @SuppressWarnings("ReferenceEquality")
  void remove(StatementHandle<?> statement) {
    if (first == statement) {
      FIRST.setRelease(this, null);
    } else if (others != null) {
      synchronized (this) {
        others.remove(statement);
      }
    }
  }

  /** Closes them all, and says whether another thread was still running one. */
  boolean closeAll() throws SQLException {
    StatementHandle<?> only = first;
    boolean executing = only != null && close(only);
    if (others != null) {
      List<StatementHandle<?>> rest;
      synchronized (this) {
        rest = List.copyOf(others);
      }
      for (StatementHandle<?> statement : rest) {
        executing |= close(statement);
      }
    }
    return executing;
  }

  private static boolean close(StatementHandle<?> statement) throws SQLException {
    boolean executing = statement.isExecuting();
    statement.delegate.close();
    return executing;
  }
}
