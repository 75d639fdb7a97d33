package dev.millrace.pipe.file;

import dev.millrace.config.Settings;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.json.RecordJson;
import dev.millrace.model.Ids;
import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.run.Item;
import dev.millrace.pipe.run.Job;
import dev.millrace.pipe.run.Lane;
import dev.millrace.pipe.run.Position;
import dev.millrace.pipe.run.Rejected;
import dev.millrace.pipe.run.Sink;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Writes each record into exactly one file. Files grow in a staging folder under a random token.
 * The token is committed with the position, and only then do they get their names. So a staged file
 * whose token is in the bookmark must be published, and any other is void.
 */
public final class FolderSink implements Sink {
  private static final int MOST_FILES_STAGED = 500;
  private static final long LAST_TIME_MS = Instant.parse("9999-12-31T00:00:00Z").toEpochMilli();

  /** What one lane has staged since its last commit. */
  private static final class Roll {
    final String token = HexFormat.of().toHexDigits(Ids.random().getLeastSignificantBits());
    final long beganNanos = System.nanoTime();
    final Map<LocalDate, Staged> files = new TreeMap<>();
    long bytes;
    boolean mayBeCommitted;
  }

  private final Job job;
  private final Definition.ToFolder target;
  private final Staging staging;
  private final Map<Integer, Roll> rolls = new HashMap<>();

  public FolderSink(Job job, Definition.ToFolder target) {
    this.job = job;
    this.target = target;
    staging = new Staging(target.folder(), job.reach());
  }

  /** Discards only what was there before the fence: a later file may be a newer owner's. */
  @Override
  public void open(Lane lane) throws IOException {
    List<Staged> leftOver = staging.list(lane.tag());
    lane.open();
    if (!leftOver.isEmpty()) {
      // Proves that the bookmark is the newest, before any file is judged by it.
      lane.commit(lane.stored());
    }
    for (Staged file : staging.list(lane.tag())) {
      if (lane.stored().files().containsValue(file.token())) {
        staging.publish(file, prefixOf(lane));
      } else if (leftOver.contains(file)) {
        staging.discard(file);
      }
    }
  }

  @Override
  public boolean ownsPosition() {
    return true;
  }

  @Override
  public void write(Lane lane, List<Item> items, Position next) throws IOException, Rejected {
    List<byte[]> lines = new ArrayList<>();
    for (Item item : items) {
      lines.add(lineOf(item));
    }
    int from = 0;
    while (from < items.size()) {
      Roll roll = rolls.computeIfAbsent(lane.index(), unused -> new Roll());
      from = stage(lane, roll, items, lines, from);
      lane.moveTo(items.get(from - 1).after());
      if (isFull(roll)) {
        commit(lane, roll);
      }
    }
    if (rolls.containsKey(lane.index())) {
      lane.moveTo(next);
    } else if (!next.equals(lane.stored().position())) {
      lane.advance(next);
    }
  }

  @Override
  public void settle(Lane lane, boolean isLast) throws IOException {
    Roll roll = rolls.get(lane.index());
    if (roll != null
        && (isLast || (System.nanoTime() - roll.beganNanos) / 1_000_000 >= target.rollMs())) {
      commit(lane, roll);
    }
  }

  @Override
  public void forget(Lane lane) {
    Roll roll = rolls.remove(lane.index());
    if (roll != null && !roll.mayBeCommitted) {
      roll.files.values().forEach(staging::discard);
    }
  }

  /** Appends lines until the roll is full, and answers with the index of the first one left. */
  private int stage(Lane lane, Roll roll, List<Item> items, List<byte[]> lines, int from)
      throws IOException {
    Map<Staged, ByteArrayOutputStream> additions = new HashMap<>();
    int at = from;
    for (; at < items.size() && !isFull(roll); at++) {
      if (lines.get(at).length == 0) {
        continue;
      }
      Item item = items.get(at);
      LocalDate date = dateOf(item.message().timestamp());
      Staged file = roll.files.get(date);
      if (file == null) {
        file = new Staged(lane.tag(), roll.token, date, item.after().offset() - 1, false);
        staging.create(file);
        roll.files.put(date, file);
      }
      ByteArrayOutputStream addition =
          additions.computeIfAbsent(file, unused -> new ByteArrayOutputStream());
      addition.writeBytes(lines.get(at));
      addition.write('\n');
      roll.bytes += lines.get(at).length + 1;
    }
    for (Map.Entry<Staged, ByteArrayOutputStream> addition : additions.entrySet()) {
      staging.append(addition.getKey(), addition.getValue().toByteArray());
    }
    return at;
  }

  private void commit(Lane lane, Roll roll) throws IOException {
    for (Map.Entry<LocalDate, Staged> file : roll.files.entrySet()) {
      file.setValue(staging.seal(file.getValue(), target.gzip()));
    }
    staging.flush();
    roll.mayBeCommitted = true;
    lane.commit(
        lane.stored().at(lane.position()).withFiles(job.config().get(Settings.NODE), roll.token));
    for (Staged file : roll.files.values()) {
      staging.publish(file, prefixOf(lane));
    }
    rolls.remove(lane.index());
  }

  private boolean isFull(Roll roll) {
    return roll.bytes >= target.rollBytes() || roll.files.size() >= MOST_FILES_STAGED;
  }

  /** Empty for a tombstone where only values are written. */
  private byte[] lineOf(Item item) throws Rejected {
    byte[] value = item.message().value();
    if (!target.valuesOnly()) {
      return RecordJson.write(item.partition(), item.offset(), item.message(), false);
    }
    if (value != null && !JsonValue.isValid(value)) {
      throw new Rejected("Its value is not JSON");
    }
    return value == null
        ? new byte[0]
        : new JsonWriter(value.length).embed(value, 0, value.length).toBytes();
  }

  private String prefixOf(Lane lane) {
    return job.pipe().name() + "-" + lane.tag();
  }

  private static LocalDate dateOf(long timestamp) {
    long millis = timestamp < 0 ? System.currentTimeMillis() : Math.min(timestamp, LAST_TIME_MS);
    return LocalDate.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC);
  }
}
