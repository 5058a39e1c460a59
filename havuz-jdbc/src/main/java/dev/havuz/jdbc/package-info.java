/**
 * A JDBC pool that lends clean connections. {@link dev.havuz.jdbc.HavuzDataSource} is its face.
 *
 * <pre>
 * HavuzDataSource ──► Lender ──► Shelf, or else havuz-pool ──► Backends opens and closes
 *                       ▼
 *               ConnectionHandle ──► Backend ──► Session resets ──► the driver
 * </pre>
 */
@NullMarked
package dev.havuz.jdbc;

import org.jspecify.annotations.NullMarked;
