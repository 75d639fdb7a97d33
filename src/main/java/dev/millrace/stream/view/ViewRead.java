package dev.millrace.stream.view;

import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.rows.TableState;
import java.util.List;

/**
 * What one read gives a view: blocks to deliver in order.
 *
 * @param table the state that was read
 * @param isLost whether the table no longer knows all that the reader may hold. There are no blocks
 *     then.
 * @param isAtEnd whether the blocks bring every partition to the table's end
 */
public record ViewRead(TableState table, List<Block> blocks, boolean isLost, boolean isAtEnd) {
  /**
   * A range of one partition.
   *
   * @param isExpiry whether its offsets move the position's start, and not its offset
   */
  public record Block(int partition, RenderedRecords records, boolean isExpiry) {}
}
