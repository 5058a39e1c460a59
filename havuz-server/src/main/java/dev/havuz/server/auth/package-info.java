/**
 * Password exchanges with clients ({@link dev.havuz.server.auth.ClientAuthenticator}) and with
 * servers ({@link dev.havuz.server.auth.ServerAuthenticator}). Message bodies in, message bodies
 * out: no I/O and no threads.
 */
@NullMarked
package dev.havuz.server.auth;

import org.jspecify.annotations.NullMarked;
