package dev.millrace.transaction;

import static dev.millrace.coordinator.Fields.fromLaterRelease;
import static dev.millrace.coordinator.Fields.readList;
import static dev.millrace.coordinator.Fields.readPartition;
import static dev.millrace.coordinator.Fields.readText;
import static dev.millrace.coordinator.Fields.readWhole;
import static dev.millrace.coordinator.Fields.writeList;
import static dev.millrace.coordinator.Fields.writePartition;
import static dev.millrace.coordinator.Fields.writeText;
import static dev.millrace.coordinator.Fields.written;

import dev.millrace.coordinator.Layout;
import dev.millrace.record.Message;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.Phase;
import dev.millrace.transaction.api.ProducerEpoch;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An entry as the key and value of a record, in the types of {@link Fields}.
 *
 * <pre>
 * key:   kind (1), transactional id
 * value: version (1), producer id (8), epoch (2), whether a previous pair follows (1), [id, epoch],
 *        timeout (4), phase (1), started (8), changed (8), position (8), partitions, groups
 * </pre>
 */
final class EntryLayout implements Layout<Entry> {
  private static final int STANDING_KEY = 1;
  private static final int VERSION = 0;
  private static final List<Phase> PHASES = List.of(Phase.values());

  @Override
  public Message encode(Entry entry, long nowMs) {
    Standing standing = entry.standing();
    return new Message(
        nowMs,
        written(out -> writeText(out.writeByte(STANDING_KEY), entry.transactionalId())),
        standing == null ? null : written(out -> write(out, standing)),
        List.of());
  }

  @Override
  public Entry decode(byte @Nullable [] key, byte @Nullable [] value) {
    if (key == null) {
      throw new IllegalArgumentException("the record has no key");
    }
    return new Entry(
        readWhole(key, EntryLayout::readId),
        value == null ? null : readWhole(value, EntryLayout::read));
  }

  @Override
  public Object subjectOf(Entry entry) {
    return entry.transactionalId();
  }

  @Override
  public boolean isTombstone(Entry entry) {
    return entry.standing() == null;
  }

  private static String readId(ByteBuf in) {
    int kind = in.readByte();
    if (kind != STANDING_KEY) {
      throw fromLaterRelease("key kind " + kind);
    }
    return readText(in);
  }

  private static void write(ByteBuf out, Standing standing) {
    writeProducer(out.writeByte(VERSION), standing.producer());
    ProducerEpoch previous = standing.previous();
    out.writeBoolean(previous != null);
    if (previous != null) {
      writeProducer(out, previous);
    }
    out.writeInt(standing.timeoutMs()).writeByte(PHASES.indexOf(standing.phase()));
    out.writeLong(standing.startedMs()).writeLong(standing.changedMs());
    out.writeLong(standing.position());
    writeList(out, standing.parts().partitions(), partition -> writePartition(out, partition));
    writeList(out, standing.parts().groups(), group -> writeText(out, group));
  }

  private static Standing read(ByteBuf in) {
    int version = in.readByte();
    if (version != VERSION) {
      throw fromLaterRelease("version " + version);
    }
    return new Standing(
        readProducer(in),
        in.readBoolean() ? readProducer(in) : null,
        in.readInt(),
        PHASES.get(in.readByte()),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        new Parts(
            new LinkedHashSet<>(readList(in, () -> readPartition(in))),
            new LinkedHashSet<>(readList(in, () -> readText(in)))));
  }

  private static void writeProducer(ByteBuf out, ProducerEpoch producer) {
    out.writeLong(producer.id()).writeShort(producer.epoch());
  }

  private static ProducerEpoch readProducer(ByteBuf in) {
    return new ProducerEpoch(in.readLong(), in.readShort());
  }
}
