/** The pooler as a whole. */
@NullMarked
package dev.havuz.server;

import org.jspecify.annotations.NullMarked;
