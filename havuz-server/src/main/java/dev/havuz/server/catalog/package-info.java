/** What a statement may do to its session. */
@NullMarked
package dev.havuz.server.catalog;

import org.jspecify.annotations.NullMarked;
