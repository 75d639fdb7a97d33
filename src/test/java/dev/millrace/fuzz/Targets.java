package dev.millrace.fuzz;

import dev.millrace.kafka.net.FrameDecoderTarget;
import dev.millrace.kafka.net.RequestParsingTarget;
import dev.millrace.kafka.records.HandWrittenReadersTarget;
import dev.millrace.kafka.security.SaslTarget;
import dev.millrace.metadata.store.JournalTarget;
import dev.millrace.partition.producer.LogTarget;
import dev.millrace.transaction.TransactionLogTarget;
import dev.millrace.web.rest.CursorsTarget;
import dev.millrace.web.socket.SocketRequestTarget;
import dev.millrace.web.socket.WebSocketFrameReaderTarget;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** The targets by name. Those for parsers that are not public lie in the parsers' packages. */
public final class Targets {
  private Targets() {}

  /** Adds the target's seeds to the corpus, and returns what runs one input. */
  public static Consumer<byte[]> prepare(String name, Path corpus) throws IOException {
    Target target = named(name);
    List<byte[]> seeds = target.seeds();
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(corpus.resolve("seed-" + i), seeds.get(i));
    }
    return input -> {
      try {
        target.run(new Choices(input));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private static Target named(String name) throws IOException {
    return switch (name) {
      case "frames" ->
          Target.anyOf(
              new FrameDecoderTarget(),
              new RequestParsingTarget(),
              new HandWrittenReadersTarget(),
              new SaslTarget(),
              new WebSocketFrameReaderTarget());
      case "batches" -> new BatchesTarget();
      case "classic" -> new LegacyRecordsTarget();
      case "json" -> Target.anyOf(new JsonTarget(), new SocketRequestTarget());
      case "cursors" -> new CursorsTarget();
      case "schemas" -> new SchemasTarget();
      case "recovery" ->
          Target.anyOf(new LogTarget(), new JournalTarget(), new TransactionLogTarget());
      default -> throw new IllegalArgumentException("There is no target " + name);
    };
  }
}
