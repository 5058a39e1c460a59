package dev.havuz.compat;

import java.util.Locale;

/** A driver or framework. Its application gets its name as an argument. */
enum Client {
  PGJDBC(Toolchain.JVM),
  HIBERNATE(Toolchain.JVM),
  FLYWAY(Toolchain.JVM),
  PSYCOPG(Toolchain.PYTHON),
  ASYNCPG(Toolchain.PYTHON),
  SQLALCHEMY(Toolchain.PYTHON),
  DJANGO(Toolchain.PYTHON),
  NODE_POSTGRES(Toolchain.NODE),
  POSTGRES_JS(Toolchain.NODE),
  KNEX(Toolchain.NODE),
  PGX(Toolchain.GO),
  LIB_PQ(Toolchain.GO),
  SQLX(Toolchain.RUST),
  PDO(Toolchain.PHP),
  ACTIVERECORD(Toolchain.RUBY),
  POSTGREST(Toolchain.POSTGREST);

  final Toolchain toolchain;

  Client(Toolchain toolchain) {
    this.toolchain = toolchain;
  }

  String ownDatabase() {
    return "own_" + name().toLowerCase(Locale.ROOT);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
