package dev.millrace.partition.repair;

import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.MetadataView;

/** What the repair of any replica of one verticle uses. */
public record RepairContext(Loop loop, RpcEndpoint rpc, MetadataView view, DamageMeters meters) {
  int node() {
    return rpc.address().node();
  }
}
