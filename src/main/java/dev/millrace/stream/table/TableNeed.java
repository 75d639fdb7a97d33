package dev.millrace.stream.table;

import dev.millrace.filter.IndexField;
import dev.millrace.stream.rows.TableIndex;
import dev.millrace.stream.rows.TableState;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * What a reader waits for before it reads a table.
 *
 * @param starts log start offsets that the table must have reached, by partition
 * @param ends likewise, last stable offsets
 * @param fields the secondary indexes to have, as far as the table has room for them
 */
public record TableNeed(
    Map<Integer, Long> starts, Map<Integer, Long> ends, List<IndexField> fields) {

  boolean isMetBy(TableState state, BooleanSupplier canAddIndex) {
    return ends.entrySet().stream()
            .allMatch(at -> state.partition(at.getKey()).end() >= at.getValue())
        && starts.entrySet().stream()
            .allMatch(at -> state.partition(at.getKey()).start() >= at.getValue())
        && state.hasHistoryAtEnds()
        && fields.stream()
            .allMatch(
                field -> {
                  TableIndex index = state.indexOn(field);
                  return index == null ? !canAddIndex.getAsBoolean() : index.isComplete();
                });
  }
}
