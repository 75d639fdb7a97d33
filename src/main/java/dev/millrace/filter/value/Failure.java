package dev.millrace.filter.value;

/**
 * What an expression gives in place of a value. It is not an exception, because a filter may fail
 * on each of millions of records, and {@code ||} and {@code &&} carry on after one.
 *
 * @param isMissing whether the record only lacks a field, header or item
 */
public record Failure(String reason, boolean isMissing) {
  public static Failure of(String reason) {
    return new Failure(reason, false);
  }

  public static Failure missing(String what) {
    return new Failure("there is no " + what, true);
  }
}
