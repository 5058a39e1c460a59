/**
 * Looks at the pools now and then, to find leaks and to give advice. Requests pay nothing for it.
 */
@NullMarked
package dev.havuz.server.monitor;

import org.jspecify.annotations.NullMarked;
