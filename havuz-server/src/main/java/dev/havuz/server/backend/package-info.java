/** Connections to PostgreSQL: opening, lending and cleaning them, and matching their replies. */
@NullMarked
package dev.havuz.server.backend;

import org.jspecify.annotations.NullMarked;
