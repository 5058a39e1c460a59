package dev.havuz.server.config;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * All that decides which rule a login falls under.
 *
 * @param address null on a Unix socket
 * @param physical whether it asks for physical replication, which is to no one database
 */
public record LoginAttempt(
    @Nullable InetAddress address,
    boolean encrypted,
    boolean physical,
    String database,
    String user) {}
