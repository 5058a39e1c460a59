/**
 * TLS towards clients and towards servers, on BoringSSL where its native library loads and on the
 * JDK elsewhere. Build both sides again at a reload, which picks up renewed certificates.
 */
@NullMarked
package dev.havuz.server.tls;

import org.jspecify.annotations.NullMarked;
