package dev.millrace.stream.live;

import dev.millrace.model.PartitionId;
import dev.millrace.stream.render.RenderedRecords;

/** One subscriber's position in one partition, as a feed sees it. Called on the feed's loop. */
public interface LiveReader {
  PartitionId partition();

  /** The next offset that the reader needs. */
  long offset();

  /** The cohort that the reader is served with, which must not change. */
  int cohort();

  /**
   * Offers the partition's next records, which may overlap the reader's offset or begin after it.
   * They are not offered again, so a reader that cannot take them all must unfollow and catch up.
   */
  void onRecords(RenderedRecords rendered);

  /** The feed cannot go on serving the partition, so the reader must unfollow and catch up. */
  void onDetached();
}
