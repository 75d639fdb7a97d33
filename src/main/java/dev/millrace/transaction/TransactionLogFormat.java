package dev.millrace.transaction;

import static dev.millrace.model.FieldCodec.fromBytes;
import static dev.millrace.model.FieldCodec.fromLaterRelease;
import static dev.millrace.model.FieldCodec.readList;
import static dev.millrace.model.FieldCodec.readPartition;
import static dev.millrace.model.FieldCodec.readText;
import static dev.millrace.model.FieldCodec.toBytes;
import static dev.millrace.model.FieldCodec.writeList;
import static dev.millrace.model.FieldCodec.writePartition;
import static dev.millrace.model.FieldCodec.writeText;

import dev.millrace.coordinator.CoordinatorRecordSerde;
import dev.millrace.model.FieldCodec;
import dev.millrace.record.RecordContents;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionPhase;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of a record of the transaction log, in the types of {@link FieldCodec}.
 *
 * <pre>
 * key:   kind (1), transactional id
 * value: version (1), producer id (8), epoch (2), whether a previous pair follows (1), [id, epoch],
 *        timeout (4), phase (1), started (8), updated (8), position (8), partitions, groups
 * </pre>
 */
public final class TransactionLogFormat implements CoordinatorRecordSerde<TransactionLogRecord> {
  private static final int METADATA_KEY = 1;
  private static final int VERSION = 0;
  private static final List<TransactionPhase> PHASES = List.of(TransactionPhase.values());

  @Override
  public RecordContents encode(TransactionLogRecord record, long nowMs) {
    TransactionMetadata metadata = record.metadata();
    return new RecordContents(
        nowMs,
        toBytes(out -> writeText(out.writeByte(METADATA_KEY), record.transactionalId())),
        metadata == null ? null : toBytes(out -> write(out, metadata)),
        List.of());
  }

  @Override
  public TransactionLogRecord decode(byte @Nullable [] key, byte @Nullable [] value) {
    if (key == null) {
      throw new IllegalArgumentException("the record has no key");
    }
    return new TransactionLogRecord(
        fromBytes(key, TransactionLogFormat::readId),
        value == null ? null : fromBytes(value, TransactionLogFormat::read));
  }

  @Override
  public Object compactionKey(TransactionLogRecord record) {
    return record.transactionalId();
  }

  @Override
  public boolean isTombstone(TransactionLogRecord record) {
    return record.metadata() == null;
  }

  private static String readId(ByteBuf in) {
    int kind = in.readByte();
    if (kind != METADATA_KEY) {
      throw fromLaterRelease("key kind " + kind);
    }
    return readText(in);
  }

  private static void write(ByteBuf out, TransactionMetadata metadata) {
    writeProducer(out.writeByte(VERSION), metadata.producer());
    ProducerIdAndEpoch previous = metadata.previous();
    out.writeBoolean(previous != null);
    if (previous != null) {
      writeProducer(out, previous);
    }
    out.writeInt(metadata.timeoutMs()).writeByte(PHASES.indexOf(metadata.phase()));
    out.writeLong(metadata.startedMs()).writeLong(metadata.updatedMs());
    out.writeLong(metadata.position());
    writeList(
        out, metadata.participants().partitions(), partition -> writePartition(out, partition));
    writeList(out, metadata.participants().groups(), group -> writeText(out, group));
  }

  private static TransactionMetadata read(ByteBuf in) {
    int version = in.readByte();
    if (version != VERSION) {
      throw fromLaterRelease("version " + version);
    }
    return new TransactionMetadata(
        readProducer(in),
        in.readBoolean() ? readProducer(in) : null,
        in.readInt(),
        PHASES.get(in.readByte()),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        new TransactionParticipants(
            new LinkedHashSet<>(readList(in, () -> readPartition(in))),
            new LinkedHashSet<>(readList(in, () -> readText(in)))));
  }

  private static void writeProducer(ByteBuf out, ProducerIdAndEpoch producer) {
    out.writeLong(producer.id()).writeShort(producer.epoch());
  }

  private static ProducerIdAndEpoch readProducer(ByteBuf in) {
    return new ProducerIdAndEpoch(in.readLong(), in.readShort());
  }
}
