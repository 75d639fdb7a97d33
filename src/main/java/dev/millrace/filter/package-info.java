/**
 * CEL expressions over one record, at a bounded cost. Start at {@link dev.millrace.filter.Filter},
 * and at {@link dev.millrace.filter.ValueMapper} for a pipe's map.
 */
@NullMarked
package dev.millrace.filter;

import org.jspecify.annotations.NullMarked;
