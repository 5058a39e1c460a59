/** A blocking PostgreSQL client that sends exactly the bytes it is told to, right or wrong. */
@NullMarked
package dev.havuz.testkit.wire;

import org.jspecify.annotations.NullMarked;
