/**
 * Real servers and faulty networks for tests. Nothing here uses another Havuz module, so that it
 * cannot share their bugs.
 */
@NullMarked
package dev.havuz.testkit;

import org.jspecify.annotations.NullMarked;
