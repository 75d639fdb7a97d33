/**
 * A pipe's definition, and the checks that need no connection. Start at {@link
 * dev.millrace.pipe.definition.PipeDefinitionParser}.
 */
@NullMarked
package dev.millrace.pipe.definition;

import org.jspecify.annotations.NullMarked;
