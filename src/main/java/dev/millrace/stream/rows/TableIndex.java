package dev.millrace.stream.rows;

import dev.millrace.filter.IndexField;

/**
 * A secondary index of a table. New rows are indexed from its creation on, and it is complete once
 * the older ones are too.
 */
public record TableIndex(int id, IndexField field, boolean isComplete) {}
