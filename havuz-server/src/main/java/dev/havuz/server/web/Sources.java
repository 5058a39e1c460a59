package dev.havuz.server.web;

import dev.havuz.server.admin.AdminConsole;
import dev.havuz.server.admin.Control;
import dev.havuz.server.admin.Statistics;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.client.Clients;
import dev.havuz.server.net.Transport;

/** The parts of a pooler that the pages read. */
public record Sources(
    Control control,
    AdminConsole console,
    Statistics statistics,
    Pools pools,
    Clients clients,
    Transport transport) {}
