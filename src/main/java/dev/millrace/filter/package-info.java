/** Filters: CEL expressions over one record, at a bounded cost. */
@NullMarked
package dev.millrace.filter;

import org.jspecify.annotations.NullMarked;
