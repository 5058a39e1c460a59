/** Splits SQL text into tokens by PostgreSQL's rules. */
@NullMarked
package dev.havuz.pgwire.sql;

import org.jspecify.annotations.NullMarked;
