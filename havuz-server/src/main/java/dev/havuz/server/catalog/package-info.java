/**
 * What a statement may do to its session: from its own text ({@link Scan}), and from what the
 * catalog says of the names in it ({@link Verdict}). Everything here errs towards "may".
 */
@NullMarked
package dev.havuz.server.catalog;

import org.jspecify.annotations.NullMarked;
