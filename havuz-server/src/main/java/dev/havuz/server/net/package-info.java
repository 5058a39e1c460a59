/** Sockets, buffers and threads: all that the rest of the proxy needs to know of Netty's I/O. */
@NullMarked
package dev.havuz.server.net;

import org.jspecify.annotations.NullMarked;
