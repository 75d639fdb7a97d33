package dev.millrace.pipe.run;

import dev.millrace.broker.Backoff;
import dev.millrace.broker.PipeReport.Counts;
import dev.millrace.bus.Loop;
import dev.millrace.partition.Bounds;
import dev.millrace.partition.PartitionRequest.Read;
import java.util.List;

/** Brings back a position that lies outside its partition's log, and says so. */
record Gaps(Job job) {
  /** By then a node has either heard of a new leader, or lost its place in the group. */
  private static final long DOUBT_MS = 5000;

  void cross(Lane lane, Source.Receiver receiver) throws Exception {
    int epoch = leaderEpochOf(lane);
    long offset = lane.position().offset();
    Bounds bounds = boundsOf(lane);
    String partition = "partition " + lane.index() + " of " + lane.topic().name();
    long start = bounds.startOffset();
    if (offset < start && move(lane, start, receiver)) {
      job.vitals().count(new Counts(0, 0, 0, start - offset));
      job.vitals()
          .alarm(
              "Offsets %d to %d of %s were removed before the pipe read them"
                  .formatted(offset, start - 1, partition));
    }
    long end = bounds.highWatermark();
    if (offset > end && isPastTheEnd(lane, epoch) && isStillLeader(lane, epoch)) {
      // These offsets will be given to other records.
      lane.commit(lane.stored().withoutDead());
      if (move(lane, end, receiver)) {
        job.vitals()
            .alarm(
                "The log of %s ends at %d, before the pipe's position %d; it goes on there"
                    .formatted(partition, end, offset));
      }
    }
  }

  Bounds boundsOf(Lane lane) {
    return job.calls().await(broker -> broker.reads().status(job.owner(), lane.id())).bounds();
  }

  private static boolean move(Lane lane, long offset, Source.Receiver receiver) throws Exception {
    receiver.accept(lane, List.of(), Position.at(offset));
    return lane.position().offset() == offset;
  }

  private boolean isPastTheEnd(Lane lane, int epoch) {
    var read = new Read(lane.id(), epoch, lane.position().offset(), 0, false);
    return job.calls()
        .await(
            broker ->
                broker
                    .reads()
                    .read(job.owner(), read)
                    .onSuccess(chunk -> chunk.payload().release())
                    .map(false)
                    .otherwise(Backoff::wasOvertaken));
  }

  /**
   * A node that wakes from a freeze believes in its own short log. To go back on its word would
   * deliver records twice.
   */
  private boolean isStillLeader(Lane lane, int epoch) throws InterruptedException {
    if (job.calls().metadata().members().size() > 1) {
      Loop clock = job.calls().broker().loop();
      long untilMs = clock.steadyMs() + DOUBT_MS;
      while (lane.isHeld() && clock.steadyMs() < untilMs) {
        job.calls().rest(untilMs - clock.steadyMs());
      }
      job.calls().await(broker -> broker.topics().catchUp());
    }
    return lane.isHeld() && leaderEpochOf(lane) == epoch;
  }

  private int leaderEpochOf(Lane lane) {
    return job.calls()
        .metadata()
        .require(lane.topic().id())
        .partitions()
        .get(lane.index())
        .leaderEpoch();
  }
}
