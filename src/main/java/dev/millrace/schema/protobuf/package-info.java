/**
 * Protobuf: schemas as text or as descriptors, their compatibility, and the binary encoding to and
 * from JSON.
 */
@NullMarked
package dev.millrace.schema.protobuf;

import org.jspecify.annotations.NullMarked;
