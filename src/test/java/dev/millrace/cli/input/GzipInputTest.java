package dev.millrace.cli.input;

import static com.google.common.primitives.Bytes.concat;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Cli;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GzipInputTest {
  @Test
  void theNameUnderTheExtensionGivesTheFormat(@TempDir Path folder) throws IOException {
    Path file = Files.write(folder.resolve("a.CSV.gz"), gzip("a,b\nx,é\n".getBytes(UTF_16)));

    assertThat(new Cli().run("produce", "t", file.toString(), "--dry-run").lines())
        .containsExactly("{\"value\":{\"a\":\"x\",\"b\":\"é\"}}");
  }

  @Test
  void joinedFilesAreReadToTheEndThoughThePipePausesBetweenThem() throws IOException {
    var pipe =
        new SequenceInputStream(
            new ByteArrayInputStream(gzip("1\n")), new ByteArrayInputStream(gzip("2\n")));

    assertThat(GzipInput.unpackIfGzip(pipe).readAllBytes()).asString(UTF_8).isEqualTo("1\n2\n");
    assertThat(read(concat(gzip("1\n"), gzip(""), gzip("2"), gzip(""))).lines())
        .containsExactly("{\"value\":1}", "{\"value\":2}");
  }

  @Test
  void nothingIsLeftOutInSilence() throws IOException {
    byte[] whole = gzip("one line");
    for (int length = 2; length < whole.length; length++) {
      assertThat(read(Arrays.copyOf(whole, length)).failure()).contains("gzip data is cut short");
    }
    assertThat(read(concat(whole, new byte[] {'x'})).failure()).contains("follows the gzip data");
    whole[whole.length - 5]++;
    assertThat(read(whole).failure()).contains("gzip data is damaged");
  }

  private static Cli.Result read(byte[] input) {
    return new Cli().input(input).run("produce", "t", "--dry-run");
  }

  private static byte[] gzip(String text) throws IOException {
    return gzip(text.getBytes(UTF_8));
  }

  private static byte[] gzip(byte[] bytes) throws IOException {
    var packed = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(packed)) {
      out.write(bytes);
    }
    return packed.toByteArray();
  }
}
