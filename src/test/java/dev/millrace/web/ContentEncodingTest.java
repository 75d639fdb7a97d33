package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Batches;
import dev.millrace.testing.TestBroker;
import dev.millrace.web.TestHttpClient.Response;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Arrays;
import java.util.Collections;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContentEncodingTest extends WebTestBase {
  private static final int LIMIT = 500_000;
  private static final String BODY = TestJson.text("{'records':[{'value':1}]}");
  private static final HttpClient CLIENT = HttpClient.newHttpClient();

  @Override
  TestBroker configure(TestBroker unstarted) {
    return unstarted.with("http.max-request-bytes", LIMIT);
  }

  @Test
  void aGzippedBodyIsReadUpToTheLimitOnItsContents() throws Exception {
    String path = "/v1/topics/" + broker.topic(1) + "/records";
    String largest = BODY + " ".repeat(LIMIT - BODY.length());

    post(path, "gzip", gzip(largest)).json(200);
    post(path, "identity, X-GZIP", Batches.joined(gzip("{"), gzip(BODY.substring(1)))).json(200);
    post(path, "identity", BODY.getBytes(UTF_8)).json(200);
    assertThat(post(path, "gzip", gzip(largest + " ")).error(413, "too_large"))
        .contains(LIMIT + " bytes");

    assertThat(http.get(path).json(200).get("records")).hasSize(3);
  }

  @Test
  void otherRoutesTakeItTooWithinTheirOwnLimits() throws Exception {
    post("/v1/topics", "gzip", gzip("{\"name\":\"zipped\"}")).json(201);
    post("/v1/session", "gzip", gzip(" ".repeat(LIMIT))).error(413, "too_large");
  }

  @Test
  void aBrokenOneStoresNothing() throws Exception {
    String path = "/v1/topics/" + broker.topic(1) + "/records";
    byte[] whole = gzip(BODY);
    int checksumAt = whole.length - 8;
    byte[][] broken = {
      BODY.getBytes(UTF_8),
      Arrays.copyOf(whole, whole.length - 1),
      Batches.damaged(whole, checksumAt, ~whole[checksumAt]),
      Batches.joined(Collections.nCopies(24_000, gzip("")).toArray(byte[][]::new))
    };

    for (byte[] body : broken) {
      assertThat(post(path, "gzip", body).error(400, "bad_request")).contains("gzip");
    }
    assertThat(http.get(path).json(200).get("records")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"br", "deflate", "zstd", "gzip, gzip"})
  void anotherEncodingIsRefusedByName(String encoding) throws Exception {
    Response response = post("/v1/topics/t/records", encoding, gzip(BODY));

    assertThat(response.error(415, "bad_request")).contains('"' + encoding + '"');
    assertThat(response.header("Accept-Encoding")).isEqualTo("gzip");
  }

  private Response post(String path, String encoding, byte[] body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(
                http.request("POST", path, "", "Content-Encoding", encoding), (name, value) -> true)
            .POST(HttpRequest.BodyPublishers.ofByteArray(body))
            .build();
    return new Response(CLIENT.send(request, BodyHandlers.ofString()));
  }

  private static byte[] gzip(String text) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }
}
