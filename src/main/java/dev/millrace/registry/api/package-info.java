/** The requests that the schema registry's coordinator serves, and their answers. */
@NullMarked
package dev.millrace.registry.api;

import org.jspecify.annotations.NullMarked;
