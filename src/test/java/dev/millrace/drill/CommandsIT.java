package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.Cli;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An operator's work on a real cluster, with the command line alone. */
@Tag("heavy")
class CommandsIT {
  @Test
  void movesReplicasShowsALostNodeAndRemovesOne(@TempDir Path root) {
    try (NodeProcesses nodes = new NodeProcesses(root).form(1, 2, 3)) {
      var cli = new Cli(nodes.get(1).bootstrap());
      Function<String, Cli.Result> run = call -> cli.run(call.split(" ", -1));
      run.apply("topic create orders -p 2 -r 1").ok();
      run.apply("topic create lonely -r 1").ok();
      run.apply("cluster move lonely --to 3 --wait").ok();
      cli.input("a\nb\n").run("produce", "orders").ok();
      run.apply("cluster move orders --to 1,2,3 -r 2 --wait").ok();
      // A command may ask any node, and one of them hears of a change last.
      NodeProcesses.eventually(
          "the new replicas show",
          () ->
              assertThat(run.apply("topic describe orders").ok().out())
                  .containsPattern("0 +\\d +1,2 ")
                  .containsPattern("1 +\\d +2,3 "));

      run.apply("topic create crowded -p 3 -r 1").ok();
      cli.input("c\n").run("produce", "crowded").ok();
      run.apply("cluster move crowded --to 1 --wait").ok();
      assertThat(run.apply("cluster balance --keep-placed --dry-run").ok().out())
          .doesNotContain("crowded");
      assertThat(run.apply("cluster balance --dry-run").ok().out())
          .containsPattern("crowded +\\d +1 +3\n");
      run.apply("cluster balance --wait").ok();
      assertThat(run.apply("cluster balance --json").ok().out()).isEqualTo("[]\n");
      assertThat(run.apply("consume crowded").lines()).containsExactly("c");
      run.apply("topic delete crowded").ok();
      run.apply("cluster move lonely --to 3 --wait").ok();
      run.apply("cluster move orders --to 1,2,3 -r 2 --wait").ok();

      nodes.get(3).kill();
      awaitOnSurvivors(
          nodes, "has no leader", log -> log.path("whyNoLeader").asText().contains("waits"));

      NodeProcesses.eventually(
          "the loss shows",
          () ->
              assertThat(run.apply("cluster").ok().out())
                  .contains("2 of 3 up", "1 no leader")
                  .containsPattern("lonely +0 +it waits for node 3")
                  .containsPattern("3 +\\S+ +- +down")
                  .containsPattern("orders +1 +2 +2,3 +3 "));
      assertThat(run.apply("topic list").ok().out())
          .containsPattern("lonely +1 +1 +- +-")
          .containsPattern("orders +2 +2 +2 ");
      assertThat(run.apply("topic describe lonely").ok().out()).containsPattern("0 +- +3 ");
      assertThat(run.apply("cluster elect lonely --unclean").failure()).contains("1 partition");

      assertThat(run.apply("cluster balance").failure()).contains("Node 3 is down");

      run.apply("cluster move lonely --to 1").ok();
      awaitOnSurvivors(nodes, "is moving", log -> log.get("replicas").size() == 2);
      NodeProcesses.eventually(
          "the move shows",
          () -> assertThat(run.apply("cluster").ok().out()).containsPattern("lonely .* 1\n"));
      assertThat(run.apply("cluster move lonely --cancel").ok().out())
          .containsPattern("lonely +0 +\\S+ +3\n");

      nodes.start(3);
      nodes.awaitHealthy(1, 2, 3);
      run.apply("cluster elect").ok();
      run.apply("cluster remove 3").ok();
      NodeProcesses.eventually(
          "node 3 is gone",
          () -> assertThat(run.apply("cluster").ok().out()).contains("2 of 2 up"));
      assertThat(run.apply("consume orders").lines()).containsExactlyInAnyOrder("a", "b");
    }
  }

  private static void awaitOnSurvivors(
      NodeProcesses nodes, String what, Predicate<JsonNode> holds) {
    for (int node : List.of(1, 2)) {
      NodeProcesses.eventually(
          "node " + node + " knows that the lonely partition " + what,
          () -> assertThat(nodes.logs(node, "lonely")).allMatch(holds));
    }
  }
}
