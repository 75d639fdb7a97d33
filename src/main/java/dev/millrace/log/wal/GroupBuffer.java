package dev.millrace.log.wal;

import dev.millrace.disk.Disk;
import dev.millrace.log.format.RecoveryPoint;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The entries that one fsync of the write-ahead log will cover. */
final class GroupBuffer {
  private static final int INITIAL_BYTES = 32 << 10;
  private static final byte[] PADDING = new byte[WalFormat.BLOCK_BYTES];

  private final List<WalWaiter> waiters = new ArrayList<>();

  /** Takes no memory until the first entry. */
  private ByteBuffer bytes = ByteBuffer.allocate(WalFormat.GROUP_HEADER_BYTES);

  GroupBuffer() {
    clear();
  }

  void addAppend(WalWaiter waiter, FencedLog log, RecoveryPoint from, List<ByteBuf> batches) {
    int length = (int) (waiter.end().position() - from.position());
    makeRoom(WalFormat.ENTRY_HEADER_BYTES + length);
    WalFormat.putEntryHeader(bytes, log, from, length);
    for (int i = 0; i < batches.size(); i++) {
      ByteBuf batch = batches.get(i);
      batch.getBytes(batch.readerIndex(), bytes.limit(bytes.position() + batch.readableBytes()));
    }
    bytes.limit(bytes.capacity());
    waiters.add(waiter);
  }

  void addConfirmation(FencedLog log, RecoveryPoint durable) {
    makeRoom(WalFormat.ENTRY_HEADER_BYTES);
    WalFormat.putEntryHeader(bytes, log, durable, 0);
  }

  List<WalWaiter> waiters() {
    return waiters;
  }

  boolean isEmpty() {
    return size() == WalFormat.GROUP_HEADER_BYTES;
  }

  int size() {
    return bytes.position();
  }

  /** The finished group, in whole blocks. Call it on the writer, once nothing more is added. */
  ByteBuffer seal(long salt, int number) {
    WalFormat.sealGroup(bytes, salt, number);
    int padded = WalFormat.padded(size());
    return bytes.put(size(), PADDING, 0, padded - size()).slice(0, padded);
  }

  void clear() {
    waiters.clear();
    bytes.clear().position(WalFormat.GROUP_HEADER_BYTES);
  }

  private void makeRoom(int more) {
    if (bytes.remaining() < more) {
      int capacity = Math.max(INITIAL_BYTES, 2 * Integer.highestOneBit(size() + more));
      bytes = Disk.allocateAligned(capacity).put(bytes.flip());
    }
  }
}
