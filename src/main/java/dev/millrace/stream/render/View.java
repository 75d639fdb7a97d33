package dev.millrace.stream.render;

import dev.millrace.filter.Filter;
import org.jspecify.annotations.Nullable;

/**
 * Which records a subscriber wants, and in what form. Subscribers with equal views share the work
 * of rendering.
 */
public record View(@Nullable Filter filter, boolean raw) {}
