package dev.millrace.stream.rows;

import com.google.common.collect.Sets;
import com.google.common.io.ByteArrayDataOutput;
import dev.millrace.schema.SchemaSet;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;

/**
 * The schema ids that a table's rows name. Its indexes hold only while each id stays as it was:
 * known to the registry, or unknown.
 *
 * @param unknown only the first few, since binary data can look like any number of ids
 */
public record TableSchemas(Set<Integer> known, Set<Integer> unknown) {
  public static final TableSchemas NONE = new TableSchemas(Set.of(), Set.of());

  private static final int MAX_UNKNOWN = 64;

  public Set<Integer> ids() {
    return Sets.union(known, unknown);
  }

  /** Whether any of the ids, which have just been looked up, is no longer as it was. */
  public boolean differsFrom(SchemaSet now, Set<Integer> ids) {
    return ids.stream().anyMatch(id -> now.has(id) ? unknown.contains(id) : known.contains(id));
  }

  public TableSchemas with(SchemaSet schemas, Set<Integer> ids) {
    Set<Integer> allKnown = new HashSet<>(known);
    Set<Integer> allUnknown = new HashSet<>(unknown);
    for (int id : ids) {
      if (schemas.has(id)) {
        allKnown.add(id);
      } else if (allUnknown.size() < MAX_UNKNOWN) {
        allUnknown.add(id);
      }
    }
    return new TableSchemas(allKnown, allUnknown);
  }

  void write(ByteArrayDataOutput out) {
    out.writeInt(known.size());
    known.forEach(out::writeInt);
    out.writeInt(unknown.size());
    unknown.forEach(out::writeInt);
  }

  static TableSchemas read(ByteBuffer in) {
    return new TableSchemas(readIds(in), readIds(in));
  }

  private static Set<Integer> readIds(ByteBuffer in) {
    Set<Integer> ids = new HashSet<>();
    for (int left = in.getInt(); left > 0; left--) {
      ids.add(in.getInt());
    }
    return ids;
  }
}
