package dev.millrace.log.wal;

import dev.millrace.log.format.RecoveryPoint;
import io.vertx.core.Future;

/** A partition's log, as the write-ahead log sees it. Every call comes on their event loop. */
public interface WalClient {
  /** The write is synced in the write-ahead log. Writes are reported in order. */
  void onLogged(long write, RecoveryPoint end);

  /** A write that was accepted could not be logged, so only a flush can make it durable. */
  void onNotLogged();

  /** Succeeds once the log needs no entry up to this write, because it is flushed or deleted. */
  Future<Void> flushUpTo(long write);
}
