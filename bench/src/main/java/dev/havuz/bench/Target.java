package dev.havuz.bench;

import dev.havuz.testkit.process.Child;
import java.util.Optional;

/** What pgbench connects to: a pooler, or PostgreSQL itself. */
record Target(String name, int port, Optional<Child> pooler, String database) {
  Target(String name, int port, Optional<Child> pooler) {
    this(name, port, pooler, Rig.LOGIN);
  }

  boolean isRouted() {
    return !database.equals(Rig.LOGIN) && !database.equals(Rig.TENANTS);
  }

  /** A multi-tenant application has a pool of its own, where there is a pooler. */
  Target forTenants() {
    return pooler.isEmpty() || isRouted() ? this : new Target(name, port, pooler, Rig.TENANTS);
  }
}
