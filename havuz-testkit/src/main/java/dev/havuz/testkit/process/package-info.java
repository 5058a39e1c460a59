/** Child processes, and cleaning up after them, for the demo, the benchmark and their tests. */
@NullMarked
package dev.havuz.testkit.process;

import org.jspecify.annotations.NullMarked;
