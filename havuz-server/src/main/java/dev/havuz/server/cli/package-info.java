/** The process: its command line, its signals and its pid file. */
@NullMarked
package dev.havuz.server.cli;

import org.jspecify.annotations.NullMarked;
