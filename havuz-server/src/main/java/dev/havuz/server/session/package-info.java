/** A client's session: its state, and the relay of its requests over borrowed backends. */
@NullMarked
package dev.havuz.server.session;

import org.jspecify.annotations.NullMarked;
