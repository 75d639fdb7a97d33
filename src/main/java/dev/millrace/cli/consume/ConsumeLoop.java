package dev.millrace.cli.consume;

import dev.millrace.cli.common.BrokenPipeException;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.ProgressBar;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.internal.common.ClientErrors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * The poll loop of {@code consume}. It reads up to the end offsets seen at the start, or without
 * end under {@code --follow}.
 */
final class ConsumeLoop implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration TIMEOUT = Duration.ofSeconds(15);
  private static final long MAINTENANCE_NANOS = Duration.ofSeconds(1).toNanos();

  /** Long enough for a rebalance, in which other members hand partitions over or are found dead. */
  private static final long REBALANCE_WAIT_NANOS = Duration.ofSeconds(3).toNanos();

  private final ConsumedTopic consumedTopic;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final @Nullable String group;
  private final boolean follow;
  private final RecordPrinter printer;
  private final Terminal terminal;
  private final Map<TopicPartition, Long> endOffsets = new HashMap<>();

  ConsumeLoop(
      ServerOptions server,
      String topic,
      @Nullable String group,
      boolean follow,
      RecordPrinter printer) {
    this.group = group;
    this.follow = follow;
    this.printer = printer;
    terminal = printer.terminal();
    consumedTopic = new ConsumedTopic(server, topic);
    Map<String, Object> settings = server.properties();
    settings.put("isolation.level", "read_committed");
    settings.put("allow.auto.create.topics", false);
    settings.put("enable.auto.commit", false);
    settings.put("auto.offset.reset", "none");
    // A waiting fetch delays the seeks and the leaving of the group that follow it.
    settings.put("fetch.max.wait.ms", follow ? 250 : 20);
    settings.put("fetch.max.bytes", 8 << 20);
    settings.put("max.partition.fetch.bytes", 4 << 20);
    // The default of 64 KiB would keep the system from sizing it for the link.
    settings.put("receive.buffer.bytes", -1);
    settings.put("max.poll.records", 5000);
    settings.put("default.api.timeout.ms", (int) TIMEOUT.toMillis());
    if (group != null) {
      settings.putAll(consumedTopic.groupProperties(group));
    }
    consumer =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  void run(ConsumeStart start, BooleanSupplier interrupted) {
    endOffsets.putAll(consumer.endOffsets(consumedTopic.partitions()));
    Map<TopicPartition, Long> startOffsets = start.find(consumer, endOffsets);
    var positions = new ConsumedOffsets(consumer, group != null, startOffsets);
    if (group == null) {
      assignNew(positions);
    } else {
      consumer.subscribe(List.of(consumedTopic.name()), positions);
    }
    try (var progress =
        new ProgressBar(terminal, "Reading", follow ? 0 : offsetsLeft(startOffsets))) {
      read(positions, progress, offsetsLeft(startOffsets), interrupted);
    } catch (BrokenPipeException brokenPipe) {
      // The reader of standard output has gone. What was printed is still committed.
    }
    positions.commit();
    if (group != null && !follow && !printer.reachedLimit() && hasPartialAssignment(positions)) {
      String others =
          TextFormat.count(endOffsets.size() - positions.nextOffsets().size(), "partition");
      terminal.note("Left out " + others + " that other members of " + group + " hold.");
    }
  }

  /** Closing revokes a member's partitions, which commits its offsets even after a failure. */
  @Override
  public void close() {
    try (consumedTopic) {
      consumer.close(CloseOptions.timeout(group == null ? Duration.ZERO : TIMEOUT));
    }
  }

  private void read(
      ConsumedOffsets positions, ProgressBar progress, long total, BooleanSupplier interrupted) {
    var stallTimer = new StallTimer();
    boolean showsProgress = !follow && !terminal.outIsTty();
    long lastMaintenanceNanos = System.nanoTime();
    while (!printer.reachedLimit() && !interrupted.getAsBoolean() && !isAtEnd(positions)) {
      boolean progressed = pollOnce(positions, interrupted);
      terminal.flush();
      stallTimer.check(progressed || follow);
      if (showsProgress) {
        progress.update(
            total - offsetsLeft(positions.nextOffsets()),
            () -> TextFormat.count(printer.printed(), "record"));
      }
      if (System.nanoTime() - lastMaintenanceNanos > MAINTENANCE_NANOS) {
        runMaintenance(positions);
        lastMaintenanceNanos = System.nanoTime();
      }
    }
  }

  private boolean pollOnce(ConsumedOffsets positions, BooleanSupplier interrupted) {
    ConsumerRecords<byte[], byte[]> polled;
    try {
      polled = consumer.poll(POLL);
    } catch (OffsetOutOfRangeException outOfRange) {
      skipDeleted(outOfRange.offsetOutOfRangePartitions(), positions);
      return true;
    }
    for (TopicPartition partition : polled.partitions()) {
      if (!print(partition, polled.records(partition), positions, interrupted)) {
        return true;
      }
    }
    // These offsets also skip transaction markers, aborted records and the gaps that compaction
    // leaves.
    polled
        .nextOffsets()
        .forEach(
            (partition, next) -> {
              positions.advance(partition, Math.min(next.offset(), end(partition)));
              if (next.offset() >= end(partition)) {
                consumer.pause(List.of(partition));
              }
            });
    return !polled.nextOffsets().isEmpty();
  }

  /** False if it stopped before the last. Outside a group, the caller advances the position. */
  private boolean print(
      TopicPartition partition,
      List<ConsumerRecord<byte[], byte[]>> records,
      ConsumedOffsets positions,
      BooleanSupplier interrupted) {
    long end = end(partition);
    List<FetchedRecord> wanted = new ArrayList<>(records.size());
    for (ConsumerRecord<byte[], byte[]> record : records) {
      if (record.offset() < end) {
        wanted.add(FetchedRecord.of(record));
      }
    }
    return printer.printWhile(
        wanted,
        record -> {
          if (group != null) {
            terminal.flush(); // Only records that have been written out may be committed.
            positions.advance(partition, record.offset() + 1);
          }
          return !interrupted.getAsBoolean();
        });
  }

  private void skipDeleted(Map<TopicPartition, Long> requested, ConsumedOffsets positions) {
    consumedTopic.refresh(TIMEOUT);
    Map<TopicPartition, Long> logStartOffsets = consumer.beginningOffsets(requested.keySet());
    requested.forEach(
        (partition, offset) -> {
          long first = logStartOffsets.getOrDefault(partition, 0L);
          if (offset >= first) {
            throw new CommandException(
                "Offset %d is past the end of partition %d".formatted(offset, partition.partition())
                    + (group == null ? "" : "; 'millrace group seek' moves the group"));
          }
          terminal.note(
              "Offsets %d to %d of partition %d were deleted before they were read."
                  .formatted(offset, first - 1, partition.partition()));
          positions.seek(partition, first);
        });
  }

  private void runMaintenance(ConsumedOffsets positions) {
    try {
      consumedTopic.refresh(follow ? Duration.ofSeconds(2) : TIMEOUT);
      positions.commit();
      if (group == null && follow) {
        assignNew(positions);
      }
      if (consumedTopic.setReachable(true)) {
        terminal.note("The brokers answer again.");
      }
    } catch (RebalanceInProgressException rebalancing) {
      // The next poll completes the rebalance, and commits during it.
    } catch (KafkaException | MillraceException thrown) {
      Code code = ClientErrors.translate(thrown).code();
      if (code == Code.NOT_OWNER && follow) {
        // The next poll joins again.
        terminal.note("This member was put out of " + group + ", so records may be repeated.");
      } else if (code != Code.UNAVAILABLE || !follow) {
        throw thrown;
      } else if (consumedTopic.setReachable(false)) {
        terminal.note("The brokers do not answer. Waiting for them.");
      }
    }
  }

  private void assignNew(ConsumedOffsets positions) {
    List<TopicPartition> added =
        consumedTopic.partitions().stream()
            .filter(each -> !positions.nextOffsets().containsKey(each))
            .toList();
    if (!added.isEmpty()) {
      consumer.assign(consumedTopic.partitions());
      positions.onPartitionsAssigned(added);
    }
  }

  private boolean isAtEnd(ConsumedOffsets positions) {
    return !follow
        && positions.wasAssigned()
        && offsetsLeft(positions.nextOffsets()) == 0
        && (!hasPartialAssignment(positions)
            || positions.nanosSinceChange() > REBALANCE_WAIT_NANOS);
  }

  private boolean hasPartialAssignment(ConsumedOffsets positions) {
    return positions.wasAssigned() && positions.nextOffsets().size() < endOffsets.size();
  }

  private long offsetsLeft(Map<TopicPartition, Long> from) {
    return from.entrySet().stream()
        .mapToLong(at -> Math.max(0, endOffsets.getOrDefault(at.getKey(), 0L) - at.getValue()))
        .sum();
  }

  private long end(TopicPartition partition) {
    return follow ? Long.MAX_VALUE : endOffsets.getOrDefault(partition, 0L);
  }
}
