package dev.millrace.group.api;

import dev.millrace.bus.Request;
import dev.millrace.model.WireId;
import java.util.List;

/** What a node's coordinator is asked about all of its groups. */
public interface AllGroupsRequest {
  @WireId(316)
  record ListGroups() implements Request<List<GroupSummary>> {}

  /** A connection that carried member ids has ended. */
  @WireId(317)
  record ConnectionClosed(ConnectionId connection, boolean byClient) implements Request<Void> {}
}
