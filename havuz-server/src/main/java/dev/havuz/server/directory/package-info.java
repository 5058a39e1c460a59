/**
 * LDAP and PAM, which check passwords for Havuz. Their libraries are loaded only when a
 * configuration names them.
 */
@NullMarked
package dev.havuz.server.directory;

import org.jspecify.annotations.NullMarked;
