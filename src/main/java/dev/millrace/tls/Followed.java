package dev.millrace.tls;

import dev.millrace.model.StartupException;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A value made from files. It is made anew when they change, unless they have become wrong. */
final class Followed<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Followed.class);

  private final List<PemFile> files;
  private final Function<List<String>, T> maker;
  private volatile T value;
  private List<String> texts;
  private @Nullable String fault;
  private boolean isFaultReported;

  /** Blocks, and throws a {@link StartupException} if the files are wrong. */
  Followed(List<PemFile> files, Function<List<String>, T> maker) {
    this.files = files;
    this.maker = maker;
    texts = read(files);
    value = maker.apply(texts);
  }

  T current() {
    return value;
  }

  /** Blocks. Contents are compared, as a swapped link or a copy need not change a file's time. */
  void review() {
    try {
      List<String> now = read(files);
      if (!now.equals(texts)) {
        value = maker.apply(now);
        texts = now;
        LOG.info("Now using the changed {}", files.get(0).path());
      }
      fault = null;
    } catch (StartupException wrong) {
      // A renewal that is caught half done has mended itself by the next look.
      boolean lasts = Objects.equals(fault, wrong.getMessage());
      if (lasts && !isFaultReported) {
        LOG.warn("{}; what was read before stays in use", fault);
      }
      isFaultReported = lasts;
      fault = wrong.getMessage();
    }
  }

  private static List<String> read(List<PemFile> files) {
    return files.stream().map(PemFile::read).toList();
  }
}
