/** Who gets which connection, and when. Events and a clock go in and decisions come out. */
@NullMarked
package dev.havuz.pool;

import org.jspecify.annotations.NullMarked;
