package dev.millrace.log.wal;

import dev.millrace.log.format.RecoveryPoint;

/**
 * An append as it is stored, or without bytes a confirmation that the log is durable up to {@code
 * at}. Each group confirms the one before, so that replay knows what a damaged group held.
 *
 * @param bytesAt where the appended bytes are in the write-ahead log's file
 */
public record WalEntry(FencedLog log, RecoveryPoint at, int bytesAt, int length) {
  public boolean isConfirmation() {
    return length == 0;
  }
}
