/** Authorizes calls to the schema registry, and finds the schemas that records name. */
@NullMarked
package dev.millrace.broker.schema;

import org.jspecify.annotations.NullMarked;
