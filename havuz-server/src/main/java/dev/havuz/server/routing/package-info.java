/**
 * Follows the primary of a database's hosts, tells which replica may take a read, and shares a
 * server's connections among several processes.
 *
 * <p>Freshness is reckoned in time. A replica that has replayed as far as the primary had written
 * at some moment is complete as of that moment, and may take a read that needs nothing later.
 */
@NullMarked
package dev.havuz.server.routing;

import org.jspecify.annotations.NullMarked;
