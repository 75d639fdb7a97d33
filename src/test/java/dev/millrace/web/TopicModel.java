package dev.millrace.web;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Predicate;

/** All that was committed to a topic, and from that what a fresh snapshot must hold. */
final class TopicModel {
  /** A null {@code owner} is a tombstone. {@code serial} tells all records apart. */
  record Write(String key, Integer owner, int serial, long timestamp) {
    String value() {
      return owner == null
          ? null
          : "{\"owner\":%d,\"open\":%b,\"serial\":%d}".formatted(owner, isOpen(), serial);
    }

    boolean isOpen() {
      return serial % 3 != 0;
    }
  }

  /** A filter, and what it means. */
  record Condition(String source, Predicate<Write> test) {
    static Condition random(Random random) {
      int owner = random.nextInt(3);
      String key = "k" + random.nextInt(12);
      return List.of(
              new Condition("", write -> true),
              new Condition("value.owner == " + owner, write -> write.owner == owner),
              new Condition("value.open", Write::isOpen),
              new Condition(
                  "value.open && value.owner in [0, %d.0]".formatted(owner),
                  write -> write.isOpen() && (write.owner == 0 || write.owner == owner)),
              new Condition("headers.owner == \"" + owner + "\"", write -> write.owner == owner),
              new Condition("value.serial % 2 == 0", write -> write.serial % 2 == 0),
              new Condition(
                  "key in [\"k0\", \"" + key + "\"] && value.open",
                  write -> write.isOpen() && List.of("k0", key).contains(write.key)),
              new Condition("key.startsWith(\"k1\")", write -> write.key.startsWith("k1")),
              new Condition(
                  "key.matches(\"[02468]$\") && value.owner != " + owner,
                  write -> write.key.matches(".*[02468]") && write.owner != owner))
          .get(random.nextInt(9));
    }

    boolean shows(Write write) {
      return write.owner != null && test.test(write);
    }
  }

  private record Stored(Write write, int partition, long offset, int generation) {}

  private final List<Stored> log = new ArrayList<>();
  private final Map<Integer, Long> starts = new HashMap<>();
  private int generation;

  void add(Write write, int partition, long offset) {
    log.add(new Stored(write, partition, offset, generation));
  }

  /** Returns what takes the model back to its present state. */
  Runnable backUp() {
    int size = log.size();
    Map<Integer, Long> startsThen = Map.copyOf(starts);
    int generationThen = generation;
    return () -> {
      log.subList(size, log.size()).clear();
      starts.clear();
      starts.putAll(startsThen);
      generation = generationThen;
    };
  }

  void onPartitionsAdded() {
    generation++;
  }

  /** Picks a record that is left, and removes those before it. Returns its partition and offset. */
  Optional<Map.Entry<Integer, Long>> expireSome(Random random) {
    List<Stored> left = log.stream().filter(this::isLeft).toList();
    if (left.isEmpty()) {
      return Optional.empty();
    }
    Stored first = left.get(random.nextInt(left.size()));
    starts.put(first.partition, first.offset + random.nextInt(2));
    return Optional.of(Map.entry(first.partition, starts.get(first.partition)));
  }

  /** Each key's newest record, by its serial, if the condition shows it. */
  Map<String, Integer> state(Condition condition) {
    Map<List<Object>, Stored> heads = new HashMap<>();
    log.stream()
        .filter(this::isLeft)
        .forEach(at -> heads.put(List.of(at.write.key, at.partition), at));
    Map<String, Write> newest = new TreeMap<>();
    heads.values().stream()
        .sorted(
            Comparator.comparingInt(Stored::generation)
                .thenComparingLong(at -> at.write.timestamp)
                .thenComparingInt(Stored::partition))
        .forEach(at -> newest.put(at.write.key, at.write));
    newest.values().removeIf(write -> !condition.shows(write));
    return new TreeMap<>(Maps.transformValues(newest, Write::serial));
  }

  boolean hasExpired() {
    return !starts.isEmpty();
  }

  /** Whether records of the key have expired in two partitions, in an order that nobody knows. */
  boolean hasExpiredSplitKey(String key) {
    return log.stream()
            .filter(at -> at.write.key.equals(key) && !isLeft(at))
            .map(Stored::partition)
            .distinct()
            .count()
        > 1;
  }

  boolean hasEverShown(Condition condition, String key, Integer serial) {
    return log.stream()
        .map(Stored::write)
        .anyMatch(
            write ->
                write.key.equals(key)
                    && (serial == null || serial == write.serial)
                    && condition.shows(write));
  }

  private boolean isLeft(Stored stored) {
    return stored.offset >= starts.getOrDefault(stored.partition, 0L);
  }
}
