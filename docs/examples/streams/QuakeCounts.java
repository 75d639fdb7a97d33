import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/** Counts earthquakes by seismic network and day, and names each network's region. */
public class QuakeCounts {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Serde<String> TEXT = Serdes.String();

  static Topology topology() {
    var builder = new StreamsBuilder();
    var networks = builder.globalTable("networks", Consumed.with(TEXT, TEXT));
    var byEventTime =
        Consumed.with(TEXT, TEXT)
            .withTimestampExtractor((quake, unused) -> parse(quake.value()).get("time").asLong());
    // A replay reads one partition days ahead of another, and the grace keeps the late ones.
    var days = TimeWindows.ofSizeAndGrace(Duration.ofDays(1), Duration.ofDays(30));

    builder.stream("quakes", byEventTime)
        .groupBy((id, quake) -> parse(quake).get("net").asText(), Grouped.with("net", TEXT, TEXT))
        .windowedBy(days)
        .count(Materialized.as("counts"))
        .toStream()
        .join(
            networks,
            (day, count) -> day.key(),
            (day, count, network) ->
                JSON.createObjectNode()
                    .put("region", parse(network).get("region").asText())
                    .put("count", count)
                    .toString())
        .selectKey((day, value) -> day.key() + "/" + day.window().startTime())
        .to("quake-counts", Produced.with(TEXT, TEXT));
    return builder.build();
  }

  public static void main(String[] arguments) throws IOException {
    var settings = new Properties();
    try (var file = Files.newBufferedReader(Path.of("streams.properties"))) {
      settings.load(file);
    }
    var streams = new KafkaStreams(topology(), settings);
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }

  private static JsonNode parse(Object json) {
    try {
      return JSON.readTree((String) json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
