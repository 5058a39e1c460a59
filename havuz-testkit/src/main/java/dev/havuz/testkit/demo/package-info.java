/** What {@code bin/havuz demo} runs. */
@NullMarked
package dev.havuz.testkit.demo;

import org.jspecify.annotations.NullMarked;
