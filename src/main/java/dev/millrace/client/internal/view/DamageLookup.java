package dev.millrace.client.internal.view;

import dev.millrace.client.MillraceException;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.KafkaException;

/** Asks a broker for the file and the next offset of damage that Kafka's consumer has met. */
public final class DamageLookup {
  /** The consumer gives the place only in its message. */
  private static final Pattern PLACE =
      Pattern.compile(
          "corrupt message when fetching offset (\\d+) for topic-partition (\\S+)-(\\d+)");

  private DamageLookup() {}

  /** The broker's account of the damage, or else the failure as it is. It blocks. */
  public static RuntimeException explain(KafkaException failure, Connector connector) {
    Matcher place = PLACE.matcher(String.valueOf(failure.getMessage()));
    if (!place.find()) {
      return failure;
    }
    var request =
        new JsonObject()
            .put("topic", place.group(2))
            .put("partition", Integer.parseInt(place.group(3)))
            .put("offset", Long.parseLong(place.group(1)));
    try (BrokerConnection connection = connector.connect(() -> false)) {
      connection.call(BrokerConnection.PROBE_READ, request);
    } catch (MillraceException answer) {
      if (answer.code() == MillraceException.Code.OTHER) {
        return answer;
      }
      failure.addSuppressed(answer);
    } catch (IOException unanswered) {
      failure.addSuppressed(unanswered);
    }
    return failure;
  }
}
