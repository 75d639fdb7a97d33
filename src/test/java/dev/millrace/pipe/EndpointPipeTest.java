package dev.millrace.pipe;

import static dev.millrace.testing.PipeApi.newName;
import static dev.millrace.testing.PipeApi.range;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Endpoint;
import dev.millrace.testing.Endpoint.Answer;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EndpointPipeTest extends PipeTestBase {
  private final String source = newName();
  private Endpoint endpoint;
  private String pipe;

  @BeforeEach
  void listen() throws IOException {
    endpoint = new Endpoint();
  }

  @AfterEach
  void close() {
    api.delete(pipe);
    endpoint.close();
  }

  private void start(String moreOfTo, String more) {
    pipe =
        api.create(
            "'from':{'topic':'%s'},'to':{'url':'%s'%s}%s", source, endpoint.url(), moreOfTo, more);
  }

  @Test
  void postsBatchesInOrderAndWaitsOutFailures() {
    api.produceNumbers(source, 0, 95);
    endpoint.answers =
        post -> Answer.of(Map.of(2, 503, 3, 404, 6, 429).getOrDefault(endpoint.posts.size(), 200));
    start(",'batch':10,'headers':{'X-Team':'blue'}", "");

    api.awaitCaughtUp(pipe);
    assertThat(endpoint.numbers()).isEqualTo(range(0, 95));
    assertThat(endpoint.posts).hasSize(13);
    assertThat(endpoint.posts.get(0).headers().getFirst("X-Team")).isEqualTo("blue");
    assertThat(endpoint.posts.subList(0, 4))
        .extracting(post -> post.headers().getFirst("Idempotency-Key").replaceFirst("\\w+-", ""))
        .containsExactly("0-0-9", "0-10-19", "0-10-19", "0-10-19");
  }

  @Test
  void anEndpointThatNeverAnswersIsTriedAgain() {
    api.produceNumbers(source, 0, 3);
    var thaw = new CompletableFuture<Answer>();
    endpoint.answers = post -> thaw.join();
    start(",'timeout-ms':200", "");

    assertThat(api.awaitError(pipe, "retrying")).contains("no answer in 200 ms");
    assertThat(api.describe(pipe).get("lag").asInt()).isEqualTo(3);
    thaw.complete(Answer.of(200));
    api.awaitCaughtUp(pipe);
    assertThat(endpoint.numbers()).endsWith(0, 1, 2);
  }

  @Test
  void onlyTheRefusedRecordOfABatchIsADeadLetterAndTheTokenShowsNowhere() throws IOException {
    api.produceNumbers(source, 0, 20);
    endpoint.answers =
        post ->
            post.records().findValuesAsText("n").contains("13")
                ? new Answer(422, "unlucky, " + post.headers().getFirst("Authorization"), Map.of())
                : Answer.of(200);
    String dead = newName();
    start(
        ",'token-file':'%s'".formatted(secret("hunter2")), ",'dead-letters':'%s'".formatted(dead));

    api.awaitCaughtUp(pipe);
    assertThat(endpoint.numbers()).isEqualTo(range(0, 20).stream().filter(n -> n != 13).toList());
    assertThat(endpoint.posts.get(0).headers().getFirst("Authorization"))
        .isEqualTo("Bearer hunter2");
    assertThat(api.numbers(dead)).containsExactly(13);
    assertThat(header(api.records(dead).get(0), "millrace.error"))
        .endsWith("422: unlucky, Bearer ***");
    assertThat(api.describe(pipe).toString()).contains("unlucky").doesNotContain("hunter2");
  }

  @Test
  void aRedirectIsNotFollowed() throws IOException {
    try (var elsewhere = new Endpoint()) {
      api.produceNumbers(source, 0, 1);
      endpoint.answers = post -> new Answer(307, "", Map.of("Location", elsewhere.url()));
      start("", "");

      assertThat(api.awaitError(pipe, "retrying")).contains("307", "redirects are not followed");
      assertThat(elsewhere.posts).isEmpty();
    }
  }
}
