package dev.millrace.log.recovery;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.wal.FencedLog;
import dev.millrace.log.wal.WalEntry;
import dev.millrace.log.wal.WalReader;
import dev.millrace.model.PartitionId;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies the write-ahead log's appends into their segments, and then empties it. This runs once as
 * a node starts, before any log is opened, and may be repeated after a crash at any step.
 *
 * <p>Replay only writes into files that exist, and only for logs that still hold the entries'
 * fencing token. So it brings back nothing that was truncated, compacted or deleted.
 */
public final class WalReplay {
  /** The cause of a refusal to start: nothing says what this file's damaged part held. */
  public static final class UnknownLossException extends IOException {
    private static final long serialVersionUID = 1L;

    private final transient Path file;

    UnknownLossException(Path file, String message) {
      super(message);
      this.file = file;
    }

    public Path file() {
      return file;
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(WalReplay.class);

  private final Disk disk;
  private final Map<FencedLog, LoggedAppends> logs = new LinkedHashMap<>();
  private final Map<Path, DiskFile> walFiles = new HashMap<>();
  private @Nullable UnknownLossException unknownLoss;

  private WalReplay(Disk disk) {
    this.disk = disk;
  }

  /**
   * Blocks. Throws a {@link StartupException}, and keeps the write-ahead log, if it cannot be
   * replayed whole.
   *
   * @param folders gives a partition's folder, or null if its topic has none
   * @param workers replay several logs at once
   */
  public static void run(
      Disk disk,
      Path walFolder,
      Function<PartitionId, @Nullable Path> folders,
      Executor workers,
      long nowMs)
      throws IOException {
    if (!disk.exists(walFolder)) {
      return;
    }
    List<Path> entries = disk.list(walFolder);
    var replay = new WalReplay(disk);
    try {
      replay.read(entries.stream().filter(WalReader::isWalFile).toList());
      replay.apply(folders, workers, nowMs);
    } finally {
      for (DiskFile file : replay.walFiles.values()) {
        file.close();
      }
    }
    if (replay.unknownLoss != null) {
      throw new StartupException(
          replay.unknownLoss.getMessage()
              + ". All that can be read has been replayed. If the machine lost power, records"
              + " that were acknowledged shortly before may be missing. Check the disk, and"
              + " run `millrace log repair` to go on",
          replay.unknownLoss);
    }
    for (Path entry : entries) {
      if (WalReader.isWalFile(entry) || entry.toString().endsWith(".tmp")) {
        disk.delete(entry);
      }
    }
    // Also without files: the last process may have died before it synced these names, or the
    // folder's own.
    disk.syncDirectory(walFolder);
    disk.syncDirectory(Disk.folderOf(walFolder));
  }

  private void read(List<Path> files) throws IOException {
    var reader =
        new WalReader(
            disk,
            new WalReader.Visitor() {
              @Override
              public void entry(Path file, WalEntry entry) {
                logs.computeIfAbsent(entry.log(), unused -> new LoggedAppends()).add(file, entry);
              }

              @Override
              public void fault(Path file, int position, WalReader.Fault fault, String cause) {
                onFault(file, position, fault, cause);
              }
            });
    for (Path file : files) {
      reader.read(file);
      walFiles.put(file, disk.openExisting(file));
    }
    if (!logs.isEmpty()) {
      LOG.info("The last stop was not clean, so the write-ahead log is being replayed");
    }
  }

  private void onFault(Path file, int position, WalReader.Fault fault, String cause) {
    String damage = "%s is damaged at byte %d: %s".formatted(file, position, cause);
    switch (fault) {
      case TORN_TAIL -> LOG.warn("Ignoring a torn tail of {} at byte {}", file, position);
      case DAMAGED_GROUP ->
          LOG.error(
              "{}. Nothing is lost unless a partition now reports damage, with its offsets",
              damage);
      case UNKNOWN_LOSS -> unknownLoss = new UnknownLossException(file, damage);
    }
  }

  private void apply(Function<PartitionId, @Nullable Path> folders, Executor workers, long nowMs) {
    List<CompletableFuture<?>> replays = new ArrayList<>();
    logs.forEach(
        (log, appends) -> {
          Path folder = folders.apply(log.partition());
          if (folder != null) {
            var replayer = new LoggedAppendsReplayer(new LogFolder(disk, folder), walFiles);
            replays.add(
                CompletableFuture.runAsync(
                    () -> replay(replayer, folder, log.token(), appends, nowMs), workers));
          }
        });
    try {
      CompletableFuture.allOf(replays.toArray(CompletableFuture<?>[]::new)).join();
    } catch (CompletionException failed) {
      throw failed.getCause() instanceof StartupException refusal ? refusal : failed;
    }
  }

  private static void replay(
      LoggedAppendsReplayer replayer, Path folder, long token, LoggedAppends appends, long nowMs) {
    try {
      replayer.replay(token, appends, nowMs);
    } catch (IOException failure) {
      throw new StartupException(
          "The write-ahead log could not be replayed into %s: %s. It is kept, so make room on the disk or repair it, and start again"
              .formatted(folder, failure.getMessage()),
          failure);
    }
  }
}
