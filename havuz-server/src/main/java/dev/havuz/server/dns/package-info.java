/** Host names to addresses: a cache, and the queries behind it. Nothing here blocks its caller. */
@NullMarked
package dev.havuz.server.dns;

import org.jspecify.annotations.NullMarked;
