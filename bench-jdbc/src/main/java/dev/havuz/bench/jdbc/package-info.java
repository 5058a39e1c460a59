/** Measures havuz-jdbc beside HikariCP and Agroal, with JMH. */
@NullMarked
package dev.havuz.bench.jdbc;

import org.jspecify.annotations.NullMarked;
