package dev.millrace.pipe.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.metadata.Topic;
import dev.millrace.pipe.define.Definition;
import dev.millrace.record.Header;
import dev.millrace.record.Message;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A dead letter is the record as it was read, with these headers after its own. */
final class DeadLetters {
  private static final String ERROR = "millrace.error";
  private static final String PIPE = "millrace.pipe";
  private static final String GROUP = "millrace.group";
  private static final String SOURCE = "millrace.source";
  private static final String PARTITION = "millrace.partition";
  private static final String OFFSET = "millrace.offset";
  private static final List<String> ADDED = List.of(ERROR, PIPE, GROUP, SOURCE, PARTITION, OFFSET);

  /** A dead letter may be the only copy left, and is often dead for being large. */
  private static final Map<String, String> SETTINGS =
      Map.of("retention.ms", "-1", "max.message.bytes", String.valueOf(32 << 20));

  private DeadLetters() {}

  /** The bookmark changes in the same transaction, so that no record is stored twice. */
  static void store(
      Job job, String topicName, Lane lane, Item item, String cause, Bookmark bookmark)
      throws Rejected {
    Definition pipe = job.pipe();
    List<String> texts =
        List.of(
            job.vitals().shown(cause),
            pipe.name(),
            pipe.group(),
            pipe.from().label(),
            String.valueOf(item.partition()),
            String.valueOf(item.offset()));
    Message message = item.message();
    List<Header> headers = new ArrayList<>(message.headers());
    for (int i = 0; i < ADDED.size(); i++) {
      headers.add(new Header(ADDED.get(i), texts.get(i).getBytes(UTF_8)));
    }
    Item letter =
        item.with(new Message(message.timestamp(), message.key(), message.value(), headers));
    Topic topic = job.findOrCreate(topicName, 1, SETTINGS);
    TopicSink.store(
        lane,
        topic,
        List.of(letter),
        each -> each.partition() % topic.partitions().size(),
        bookmark);
  }

  /** The record as it first came, or null if it is no dead letter of this pipe. */
  static @Nullable Item revive(Definition pipe, Item letter) {
    Message message = letter.message();
    int own = message.headers().size() - ADDED.size();
    Map<String, String> added = new HashMap<>();
    for (Header header : message.headers().subList(Math.max(own, 0), message.headers().size())) {
      added.put(header.name(), new String(requireNonNullElse(header.value(), new byte[0]), UTF_8));
    }
    String partition = added.getOrDefault(PARTITION, "");
    String offset = added.getOrDefault(OFFSET, "");
    if (own < 0
        || !pipe.group().equals(added.get(GROUP))
        || !partition.matches("\\d{1,9}")
        || !offset.matches("\\d{1,18}")) {
      return null;
    }
    return new Item(
        Integer.parseInt(partition),
        Long.parseLong(offset),
        new Message(
            message.timestamp(), message.key(), message.value(), message.headers().subList(0, own)),
        letter.after());
  }
}
