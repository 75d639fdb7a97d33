package dev.millrace.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Damage on a node that has no other replica, as its users and its operator see it. */
class DamageReportTest {
  @Test
  void aRecentRecordThatHasChangedIsNotServedAndIsListed(@TempDir Path folder) throws IOException {
    try (var broker = new TestBroker(folder).start()) {
      var http = new TestHttpClient(broker.httpPort());
      String topic = broker.topic(1);
      for (String value : List.of("1000", "4000", "7000")) {
        http.produce(topic, "{'value':'amount " + value + "'}");
      }
      try (var files = Files.walk(folder.resolve("topics"))) {
        Path segment =
            files.filter(it -> it.toString().matches(".*" + topic + ".*log")).findAny().get();
        String bytes = Files.readString(segment, ISO_8859_1).replace("amount 4000", "amount 5000");
        Files.writeString(segment, bytes, ISO_8859_1, StandardOpenOption.WRITE);
      }

      assertThat(http.get("/v1/topics/" + topic + "/records?last=2").error(500, "internal"))
          .contains("is damaged");
      assertThat(http.get("/v1/cluster").json(200).get("damaged"))
          .containsExactly(
              TestJson.of(
                  "{'topic':'" + topic + "','partition':0,'node':1,'from':1,'to':2,'lost':true}"));
      assertThat(new Cli(broker.bootstrap()).run("cluster").ok().out())
          .containsPattern(topic + " +0 +1 +1 to 1 +lost");
      assertThat(http.get("/metrics").response().body())
          .contains(
              "millrace_damaged_ranges 1",
              "millrace_damage_found_total 1",
              "millrace_damage_repaired_total 0",
              "millrace_scrub_bytes_total",
              "millrace_scrub_remaining_bytes");
    }
  }
}
