package dev.millrace.log.util;

import java.util.function.IntPredicate;

/** Binary search by a condition, over anything that has an index. */
public final class BinarySearch {
  private BinarySearch() {}

  /**
   * How many of the first {@code size} indexes pass. All that pass must come before those that do
   * not.
   */
  public static int countPassing(int size, IntPredicate passes) {
    int low = 0;
    int high = size;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (passes.test(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
