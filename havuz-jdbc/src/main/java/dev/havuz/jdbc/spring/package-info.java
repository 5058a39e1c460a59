/** Lets a Spring Boot application switch to Havuz by {@code spring.datasource.type}. */
@NullMarked
package dev.havuz.jdbc.spring;

import org.jspecify.annotations.NullMarked;
