/** Our own calls for schemas. Start at {@link dev.millrace.kafka.schema.SchemaApis}. */
@NullMarked
package dev.millrace.kafka.schema;

import org.jspecify.annotations.NullMarked;
