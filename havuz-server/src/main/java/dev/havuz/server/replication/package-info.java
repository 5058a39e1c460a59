/** Replication connections, which are relayed and never shared. */
@NullMarked
package dev.havuz.server.replication;

import org.jspecify.annotations.NullMarked;
