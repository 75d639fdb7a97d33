/**
 * CEL expressions over one record, at a bounded cost. Start at {@link dev.millrace.filter.Filter},
 * and at {@link dev.millrace.filter.ValueMapper} for a pipe's map.
 *
 * <p>CEL's library parses the {@code SourceText}. {@code ExpressionCompiler} checks its tree and
 * makes an {@code Expression} of it, which evaluates itself. {@code TermFinder} takes a filter's
 * {@link dev.millrace.filter.IndexTerm}s from that.
 */
@NullMarked
package dev.millrace.filter;

import org.jspecify.annotations.NullMarked;
