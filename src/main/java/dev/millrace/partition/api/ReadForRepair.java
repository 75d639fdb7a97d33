package dev.millrace.partition.api;

import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.log.repair.RepairData;
import dev.millrace.log.repair.RepairRead;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;

/** Asks any replica, whatever its role, for batches that another cannot read. */
@WireId(141)
public record ReadForRepair(PartitionId partition, RepairRead range)
    implements Request<RepairData> {
  @Override
  public Transport transport() {
    return Transport.PEER;
  }
}
