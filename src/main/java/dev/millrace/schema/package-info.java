/**
 * Records that are written by a schema, in the framing of Confluent's serializers: what every
 * format offers, and the decoding of a record. Each format has a package below this one.
 */
@NullMarked
package dev.millrace.schema;

import org.jspecify.annotations.NullMarked;
