/**
 * Reads {@code pgbouncer.ini}, its {@code auth_file}, or a {@code postgres://} URL, into an
 * immutable {@link dev.havuz.server.config.Config}. {@link dev.havuz.server.config.Settings}
 * describes each setting once.
 */
@NullMarked
package dev.havuz.server.config;

import org.jspecify.annotations.NullMarked;
