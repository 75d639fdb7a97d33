package dev.millrace.filter;

import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * A condition that every record which matches a filter meets: {@link IndexField#valuesIn} gives one
 * of these values. Records that meet it still have to be tested. With no values, nothing matches.
 */
public record IndexTerm(IndexField field, Set<String> values) {
  /** The keys that a term on {@link IndexField#KEY} allows, leaving out "no key". */
  public List<byte[]> keys() {
    return values.stream().map(IndexField::keyOf).filter(Objects::nonNull).toList();
  }
}
