/** Confluent's Schema Registry API. */
@NullMarked
package dev.millrace.web.registry;

import org.jspecify.annotations.NullMarked;
