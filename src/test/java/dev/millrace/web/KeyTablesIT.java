package dev.millrace.web;

import static dev.millrace.web.TestJson.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.BrokerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyTablesIT {
  @Test
  void theStoreIsLoadedOnFirstUseAndSurvivesAKill(@TempDir Path folder) throws IOException {
    Path classes = folder.resolve("classes.log");
    try (var node = new BrokerProcess(folder.resolve("data"), "-Xlog:class+load:file=" + classes)) {
      var http = new TestHttpClient(node.start().httpPort());
      http.produce("t", numbered(0, 3));
      try (var client = new TestWebSocketClient(http.port())) {
        client.subscribe("t", "'from':'earliest','filter':'value == 1'").take(1);
      }
      assertThat(Files.readString(classes)).contains("LiveFeed").doesNotContain("org.rocksdb");
      http.get("/v1/topics/t/keys/0").json(200);
      assertThat(Files.readString(classes)).contains("org.rocksdb");

      http.produce("t", "{'key':'0'}");
      node.kill();
      http = new TestHttpClient(node.start().httpPort());
      assertThat(new PagedView(http, "t", 10, true).catchUp()).containsExactly(1, 2);
    }
  }
}
