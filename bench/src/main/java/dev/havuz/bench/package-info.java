/** The benchmark: pgbench against each pooler in turn, reported as figures and ratios. */
@NullMarked
package dev.havuz.bench;

import org.jspecify.annotations.NullMarked;
