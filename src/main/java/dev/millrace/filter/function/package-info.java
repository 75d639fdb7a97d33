/**
 * CEL's standard operators and functions, on {@link dev.millrace.filter.value.ExactNumber}s and
 * within a {@link dev.millrace.filter.function.CostBudget}. Start at {@link
 * dev.millrace.filter.function.Functions}. A test compares them with CEL's own runtime, which
 * cannot serve here: it keeps three kinds of number apart, needs a whole record parsed, and takes
 * most of a second to load.
 */
@NullMarked
package dev.millrace.filter.function;

import org.jspecify.annotations.NullMarked;
