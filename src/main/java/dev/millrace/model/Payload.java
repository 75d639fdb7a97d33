package dev.millrace.model;

import io.netty.buffer.ByteBuf;
import java.io.IOException;

/**
 * Whole record batches on their way to a reader, in memory or still in their file. The holder may
 * be on any thread, and must release them exactly once.
 */
public interface Payload {
  int size();

  /**
   * Appends the bytes to {@code target}. A file's bytes are in the page cache by now, and are
   * checked. If they are damaged, this throws a retriable {@link BrokerException}, and the next
   * read finds out more.
   */
  void copyTo(ByteBuf target) throws IOException;

  /** Like {@link #copyTo}, for bytes that are only passed on to a receiver who checks them. */
  default void copyUncheckedTo(ByteBuf target) throws IOException {
    copyTo(target);
  }

  void release();
}
