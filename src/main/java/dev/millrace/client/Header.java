package dev.millrace.client;

import io.vertx.core.buffer.Buffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One of a record's headers. Several may have the same name. */
public record Header(String name, @Nullable Buffer value) {
  public Header {
    Objects.requireNonNull(name, "name");
  }

  /** The value as UTF-8. */
  public @Nullable String text() {
    return value == null ? null : value.toString();
  }
}
