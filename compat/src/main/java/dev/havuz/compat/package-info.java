/** Installs real clients, and runs a small application on each of them through a pooler. */
@NullMarked
package dev.havuz.compat;

import org.jspecify.annotations.NullMarked;
