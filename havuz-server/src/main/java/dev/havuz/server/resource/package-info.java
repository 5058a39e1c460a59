/** What the process can run out of, and how near it is to that. */
@NullMarked
package dev.havuz.server.resource;

import org.jspecify.annotations.NullMarked;
