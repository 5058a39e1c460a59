/** Advice from outside a running pooler: what is wrong with a setup, and how large to make one. */
@NullMarked
package dev.havuz.server.doctor;

import org.jspecify.annotations.NullMarked;
