/** The soak: a bank of many tenants, run through Havuz under faults, and then audited. */
@NullMarked
package dev.havuz.soak;

import org.jspecify.annotations.NullMarked;
