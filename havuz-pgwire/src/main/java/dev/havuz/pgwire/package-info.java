/**
 * PostgreSQL's wire messages, with no policy.
 *
 * <p>What a session sends is in its own {@code client_encoding}, which a proxy need not know. Such
 * text is held as a <em>wire string</em>: one char for each byte, so that it goes out as it came.
 */
@NullMarked
package dev.havuz.pgwire;

import org.jspecify.annotations.NullMarked;
