package dev.millrace.stream;

import dev.millrace.stream.seek.StartOffsets;
import java.util.List;

/** How a subscription reads what it is behind on: from the log, or as a view from the key table. */
interface CatchUp {
  /** Takes on cursors that begin at {@code start}. Never calls the sink directly. */
  void add(List<PartitionCursor> added, StartOffsets start);

  /** The cursor's partition is no longer assigned. */
  void remove(PartitionCursor cursor);

  /** The cursor has left its feed, because it could not take what was offered. */
  void onFellBehind(PartitionCursor cursor);

  /** The feed has let go of the cursor. */
  void onDetached(PartitionCursor cursor);

  void onCredit();

  /** Reads on, if there is something to read and the sink has room. */
  void resume();

  void close();
}
