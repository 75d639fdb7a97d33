/** JSON Schema: validating records, and whether one schema allows all that another does. */
@NullMarked
package dev.millrace.schema.jsonschema;

import org.jspecify.annotations.NullMarked;
