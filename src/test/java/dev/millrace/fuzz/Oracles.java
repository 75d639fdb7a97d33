package dev.millrace.fuzz;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.lang.management.ManagementFactory;
import java.util.Set;
import java.util.function.Supplier;

/** What is asked of every parser. */
public final class Oracles {
  /** What a web client is told as bad_request or too_large. */
  public static final Set<ErrorCode> BAD_REQUEST =
      Set.of(ErrorCode.INVALID_REQUEST, ErrorCode.MESSAGE_TOO_LARGE);

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private Oracles() {}

  /** The result, or null after a refusal that has one of these codes and gives a reason. */
  public static <T> T unlessRefused(Set<ErrorCode> documented, Supplier<T> parse) {
    try {
      return parse.get();
    } catch (BrokerException refusal) {
      assertTrue(documented.contains(refusal.code()), () -> refusal.code() + ": " + refusal);
      assertFalse(refusal.getMessage().isBlank());
      return null;
    }
  }

  /** Fails if the work allocates more. It may be run twice, since loading classes counts too. */
  public static <T> T allocatingAtMost(long maxBytes, Supplier<T> work) {
    long allocated = 0;
    for (int attempt = 0; attempt < 2; attempt++) {
      long before = THREADS.getCurrentThreadAllocatedBytes();
      T result = work.get();
      allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
      if (allocated <= maxBytes) {
        return result;
      }
    }
    throw new AssertionError("Allocated " + allocated + " bytes, and " + maxBytes + " should do");
  }
}
