/** Avro: schemas, their compatibility, and the binary encoding to and from JSON. */
@NullMarked
package dev.millrace.schema.avro;

import org.jspecify.annotations.NullMarked;
