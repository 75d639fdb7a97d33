package dev.millrace.stream.render;

import dev.millrace.filter.Filter;
import org.jspecify.annotations.Nullable;

/** Which records a reader wants, and in what form. Readers with equal views share their work. */
public record View(@Nullable Filter filter, boolean raw) {}
