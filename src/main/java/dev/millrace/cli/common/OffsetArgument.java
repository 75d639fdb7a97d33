package dev.millrace.cli.common;

import static java.util.stream.Collectors.toMap;

import dev.millrace.client.Position;
import dev.millrace.client.internal.OffsetLookup;
import dev.millrace.client.internal.TopicAdmin;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartition;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * A position in a topic, as typed after {@code --to}: earliest, latest, an offset, a time or an
 * age.
 */
public record OffsetArgument(Function<Collection<TopicPartition>, Position> position) {
  public static final String HELP =
      "earliest, latest, an offset, a time in ISO 8601, or an age such as 15m.";

  /**
   * The position's offset in the given partitions of a topic, or in all of them if none is given.
   */
  public Map<TopicPartition, Long> resolve(
      Admin admin, String topic, List<Integer> partitionNumbers) {
    List<TopicPartition> partitions =
        TopicAdmin.partitions(new TopicAdmin(admin).find(topic), partitionNumbers);
    Map<TopicPartition, Long> offsets = new TreeMap<>(TopicAdmin.IN_ORDER);
    offsets.putAll(new OffsetLookup(admin).resolve(partitions, position.apply(partitions)));
    return offsets;
  }

  public static final class Converter implements ITypeConverter<OffsetArgument> {
    @Override
    public OffsetArgument convert(String text) {
      if (text.matches("\\d{1,18}")) {
        long offset = Long.parseLong(text);
        return new OffsetArgument(
            all ->
                Position.offsets(
                    all.stream().collect(toMap(TopicPartition::partition, each -> offset))));
      }
      try {
        Position position =
            switch (text) {
              case "earliest", "start" -> Position.earliest();
              case "latest", "end" -> Position.latest();
              default -> Position.time(TimeParser.instant(text));
            };
        return new OffsetArgument(all -> position);
      } catch (TypeConversionException e) {
        throw new TypeConversionException("'" + text + "' is not " + HELP);
      }
    }
  }
}
