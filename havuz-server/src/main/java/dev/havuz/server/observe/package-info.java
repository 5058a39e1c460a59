/** Counters and the log. */
@NullMarked
package dev.havuz.server.observe;

import org.jspecify.annotations.NullMarked;
