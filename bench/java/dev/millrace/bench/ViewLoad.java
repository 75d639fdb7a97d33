package dev.millrace.bench;

import java.util.List;
import java.util.Locale;

/** The workloads of bench/views. It is called, and prints its figures, as {@link Load}. */
public final class ViewLoad {
  private ViewLoad() {}

  public static void main(String[] args) throws Exception {
    var processes = new Processes(args[3]);
    List<String> words = List.of(args).subList(5, args.length);
    if (args[4].equals("live-nats")) {
      try (var server = new NatsServer(Target.address(args[0]), Target.address(args[1]))) {
        live(server, processes, words);
      }
      return;
    }
    try (var target = new Target(args[0], args[1], Short.parseShort(args[2]), processes)) {
      switch (args[4]) {
        case "live" -> {
          var by = TopicServer.By.valueOf(words.get(0).toUpperCase(Locale.ROOT));
          try (var server = new TopicServer(target, "live", by)) {
            live(server, processes, words);
          }
        }
        case "keys" -> {
          Orders orders = new Orders(target, "orders", Load.number(words, 0)).fill();
          orders.measureFirst("new");
          orders.measureWarm();
        }
        case "keys-again" ->
            new Orders(target, "orders", Load.number(words, 0)).measureFirst("restarted");
        case "crowd" -> Orders.measureCrowd(target, Load.number(words, 0), Load.number(words, 1));
        case "replay" ->
            FilteredReplays.measure(target, Load.number(words, 0), words.subList(1, words.size()));
        case "schema-replay" -> new SchemaCosts(target, words.get(0)).replay(Load.number(words, 1));
        case "schema-fanout" ->
            new SchemaCosts(target, words.get(0))
                .fanOut(
                    Load.number(words, 1),
                    Load.number(words, 2),
                    Load.number(words, 3),
                    Load.number(words, 4));
        default -> throw new IllegalArgumentException("There is no workload " + args[4]);
      }
    }
  }

  /** The words are: BY SUBSCRIBERS RATE WARM_UP_SECONDS SECONDS UNINDEXED_FILTERS. */
  private static void live(LiveServer server, Processes processes, List<String> words)
      throws Exception {
    var fanout =
        new Fanout(server, processes, Load.number(words, 1), words.get(0).equals("nothing"));
    for (int i = 0; i < Load.number(words, 5) && server instanceof TopicServer topic; i++) {
      fanout.addBystander(
          topic.subscribeWith("value.place.matches('(?i)[a-z]+ of [a-z]+ " + i + "$')"));
    }
    fanout.measure("live", Load.number(words, 2), Load.number(words, 3), Load.number(words, 4));
  }
}
