/**
 * Metrics, health checks and the dashboard over HTTP. Loaded only if {@code http_listen} is set.
 */
@NullMarked
package dev.havuz.server.web;

import org.jspecify.annotations.NullMarked;
