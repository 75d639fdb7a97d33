package dev.millrace.group.api;

import dev.millrace.bus.Request;
import dev.millrace.model.WireId;
import java.util.List;

/** Requests that concern all the groups that one node coordinates. */
public interface AllGroupsRequest {
  @WireId(316)
  record ListGroups() implements Request<List<GroupSummary>> {}

  /** A connection that carried member ids has closed. */
  @WireId(317)
  record ConnectionClosed(ConnectionId connection, boolean byClient) implements Request<Void> {}
}
