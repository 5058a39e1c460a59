/** Clients' connections: listening, logging in, and finding a client by its cancel key. */
@NullMarked
package dev.havuz.server.client;

import org.jspecify.annotations.NullMarked;
