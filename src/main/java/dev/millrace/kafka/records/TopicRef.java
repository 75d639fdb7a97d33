package dev.millrace.kafka.records;

import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** A topic as a request refers to it: by name in older versions, by id in newer ones. */
record TopicRef(boolean isById, String name, Uuid id) {
  static TopicRef byName(String name) {
    return new TopicRef(false, name, Uuid.ZERO_UUID);
  }

  static TopicRef byId(Uuid id) {
    return new TopicRef(true, "", id);
  }

  Topic resolve(Metadata metadata) {
    return isById ? metadata.require(KafkaTypes.fromKafka(id)) : metadata.require(name);
  }

  @Nullable Topic find(Metadata metadata) {
    return isById ? metadata.find(KafkaTypes.fromKafka(id)) : metadata.find(name);
  }

  short code(@Nullable Throwable failure) {
    return isById ? KafkaTypes.code(failure) : KafkaTypes.codeByName(failure);
  }
}
