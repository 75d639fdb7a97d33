package dev.millrace.coordinator;

import dev.millrace.log.repair.DamagedBytes;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadDamaged;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a coordinator's log into its {@link LatestRecords}. Damage that no replica can repair is
 * corrected if it is one byte, and else noted as a loss.
 */
final class CoordinatorLogReader<E> {
  private static final Logger LOG = LoggerFactory.getLogger(CoordinatorLogReader.class);
  private static final int CHUNK_BYTES = 256 << 10;
  private static final long COMMIT_POLL_MS = 20;

  private final CoordinatorLog log;
  private final CoordinatorRecordSerde<E> serde;
  private final BooleanSupplier isWanted;
  private final long endOffset;
  private final LatestRecords<E> latest;
  private final Promise<LatestRecords<E>> done = Promise.promise();

  CoordinatorLogReader(
      CoordinatorLog log,
      CoordinatorRecordSerde<E> serde,
      BooleanSupplier isWanted,
      long endOffset) {
    this.log = log;
    this.serde = serde;
    this.isWanted = isWanted;
    this.endOffset = endOffset;
    latest = new LatestRecords<>(serde);
  }

  /** Fails at a sound batch that cannot be decoded, such as one of a later release. */
  Future<LatestRecords<E>> read(long startOffset) {
    readFrom(startOffset);
    return done.future();
  }

  private void readFrom(long offset) {
    if (offset >= endOffset || !isWanted.getAsBoolean()) {
      done.complete(latest);
      return;
    }
    log.rpc()
        .call(log.owner(), new Read(log.partition(), log.epoch(), offset, CHUNK_BYTES, true))
        .compose(chunk -> Future.succeededFuture(add(chunk)), cause -> passDamage(offset, cause))
        .onFailure(done::fail)
        .onSuccess(
            next -> {
              if (next > offset) {
                readFrom(next);
              } else {
                log.loop().after(COMMIT_POLL_MS, () -> readFrom(offset));
              }
            });
  }

  /** Returns the next offset to read. */
  private long add(ReadResult chunk) {
    ByteBuf bytes = Unpooled.wrappedBuffer(new byte[chunk.payload().size()]).clear();
    try {
      chunk.payload().copyTo(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      chunk.payload().release();
    }
    for (int at = 0; at < bytes.writerIndex() && isWanted.getAsBoolean(); ) {
      Batch batch = new Batch(bytes, at);
      serde.decodeAll(batch).forEach(latest::add);
      at += batch.size();
    }
    return chunk.nextOffset();
  }

  private Future<Long> passDamage(long offset, Throwable cause) {
    return BrokerException.of(cause).code() == ErrorCode.CORRUPT_MESSAGE
        ? log.rpc().call(log.owner(), new ReadDamaged(log.partition(), offset)).map(this::add)
        : Future.failedFuture(cause);
  }

  private long add(DamagedBytes damage) {
    String place =
        "The records of %s from offset %d to %d"
            .formatted(log, damage.fromOffset(), damage.toOffset() - 1);
    List<E> corrected = correct(damage);
    if (corrected != null) {
      LOG.warn("{} have one changed byte, which their checksum has undone", place);
      corrected.forEach(latest::add);
    } else {
      String loss =
          place
              + " are lost to damage. To go on with what was stored before them, stop the node"
              + " and run `millrace log repair`";
      LOG.error("{}", loss);
      latest.addLoss(loss);
    }
    return damage.toOffset();
  }

  private @Nullable List<E> correct(DamagedBytes damage) {
    Batch batch = damage.corrected(log.epoch());
    try {
      return batch == null ? null : serde.decodeAll(batch);
    } catch (BrokerException wronglyCorrected) {
      return null;
    }
  }
}
