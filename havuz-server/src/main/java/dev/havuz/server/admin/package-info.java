/** The admin console: database {@code pgbouncer}. */
@NullMarked
package dev.havuz.server.admin;

import org.jspecify.annotations.NullMarked;
