package dev.millrace.client;

import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/** Manages consumer groups, whichever kind of client their members are. */
public interface Groups {
  /** The names, in order. */
  Future<List<String>> list();

  Future<GroupInfo> describe(String group);

  /**
   * Sets where a group goes on reading a topic, and gives the new offsets by partition. Fails with
   * {@code GROUP_IN_USE} while it has members, and with {@code OFFSET_OUT_OF_RANGE} for an offset
   * outside the log. A group that does not exist is made.
   */
  Future<Map<Integer, Long>> seek(String group, String topic, Position position);

  /** Forgets a group and its offsets. Fails with {@code GROUP_IN_USE} while it has members. */
  Future<Void> delete(String group);
}
