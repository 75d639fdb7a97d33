package dev.millrace.log;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * How far compaction has come, and when. Losing this only means compacting once more, and keeping
 * tombstones for longer.
 *
 * <pre>
 * offset of the first tombstone or marker, count, then for each pass: end offset, time
 * </pre>
 */
record Compacted(long firstTombstone, List<Pass> passes) {
  static final long NO_TOMBSTONE = Long.MAX_VALUE;
  static final Compacted NOTHING = new Compacted(NO_TOMBSTONE, List.of());

  private static final int MAX_PASSES = 32;

  /** Since this time, no key has had two records below this offset. */
  record Pass(long endOffset, long timeMs) {}

  long offset() {
    return passes.isEmpty() ? 0 : passes.get(passes.size() - 1).endOffset;
  }

  /** The offset below which the log has been compact for this long. */
  long offsetAged(long ageMs, long nowMs) {
    long offset = 0;
    for (Pass pass : passes) {
      if (nowMs - pass.timeMs < ageMs) {
        break;
      }
      offset = pass.endOffset;
    }
    return offset;
  }

  Compacted after(Pass pass, long newFirstTombstone) {
    List<Pass> kept = new ArrayList<>(passes);
    if (pass.endOffset > offset()) {
      kept.add(pass);
    }
    kept.removeIf(each -> each.endOffset <= newFirstTombstone && each.endOffset < pass.endOffset);
    if (kept.size() > MAX_PASSES) {
      kept.remove(leastTelling(kept));
    }
    return new Compacted(newFirstTombstone, List.copyOf(kept));
  }

  /** A forgotten pass counts as part of the next, which makes its tombstones stay that longer. */
  private static int leastTelling(List<Pass> passes) {
    int best = 1;
    for (int i = 2; i < passes.size() - 1; i++) {
      if (spanMs(passes, i) < spanMs(passes, best)) {
        best = i;
      }
    }
    return best;
  }

  private static long spanMs(List<Pass> passes, int around) {
    return passes.get(around + 1).timeMs - passes.get(around - 1).timeMs;
  }

  void write(LogFolder folder) throws IOException {
    ByteBuffer out = Frame.begin(Long.BYTES + Integer.BYTES + passes.size() * 2 * Long.BYTES);
    out.putLong(firstTombstone).putInt(passes.size());
    passes.forEach(pass -> out.putLong(pass.endOffset).putLong(pass.timeMs));
    folder.disk().replace(file(folder), Frame.seal(out));
  }

  static Compacted read(LogFolder folder) throws IOException {
    Path file = file(folder);
    byte[] bytes = folder.disk().exists(file) ? folder.disk().readAll(file) : new byte[0];
    Compacted found = Frame.read(bytes, 0, file, Compacted::decode);
    return found == null ? NOTHING : found;
  }

  private static Compacted decode(ByteBuffer in) {
    long firstTombstone = in.getLong();
    List<Pass> passes = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      passes.add(new Pass(in.getLong(), in.getLong()));
    }
    return new Compacted(firstTombstone, List.copyOf(passes));
  }

  /** What still holds if the log ends here. Records that come later must not pass for compacted. */
  Compacted within(long endOffset) {
    return offset() > endOffset ? NOTHING : this;
  }

  /** Durably does to the file what {@link #within} does. It needs no room. */
  static void forgetIfPast(long endOffset, LogFolder folder) throws IOException {
    if (read(folder).offset() > endOffset) {
      folder.disk().delete(file(folder));
      folder.sync();
    }
  }

  private static Path file(LogFolder folder) {
    return folder.path().resolve("compacted");
  }
}
