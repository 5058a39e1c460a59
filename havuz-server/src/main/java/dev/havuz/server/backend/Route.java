package dev.havuz.server.backend;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.Host;
import dev.havuz.server.tls.ServerTls;

/** Where to connect, and the configuration that says how. */
record Route(Host host, Config config, ServerTls tls) {}
