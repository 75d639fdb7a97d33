package dev.millrace.metadata;

import dev.millrace.model.Principal;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the metadata holds of a pipe. For a pipe from the config file, that is only its pause,
 * resume and resend state.
 *
 * @param declared null for a pipe from the config file
 * @param resumes how often the pipe was resumed; a change restarts a pipe that has failed
 * @param resendTopic the dead-letter topic that {@code resendEnds} are offsets in
 * @param resendEnds by partition, the offset up to which dead letters are to be sent again
 */
public record StoredPipe(
    String name,
    @Nullable Declared declared,
    boolean paused,
    int resumes,
    UUID resendTopic,
    List<Long> resendEnds) {
  private static final UUID NO_TOPIC = new UUID(0, 0);

  /**
   * A definition that came through the API.
   *
   * @param id distinguishes the pipe from earlier ones of the same name
   * @param owner the principal that the pipe acts as, with the groups that it had then, and without
   *     a session, a token or a scope
   * @param fields by dotted name, in the order given
   */
  public record Declared(UUID id, Principal owner, Map<String, String> fields) {}

  public static StoredPipe initial(String name) {
    return new StoredPipe(name, null, false, 0, NO_TOPIC, List.of());
  }

  public StoredPipe with(Declared other) {
    return new StoredPipe(name, other, paused, resumes, resendTopic, resendEnds);
  }

  public StoredPipe pause() {
    return new StoredPipe(name, declared, true, resumes, resendTopic, resendEnds);
  }

  public StoredPipe resume() {
    return new StoredPipe(name, declared, false, resumes + 1, resendTopic, resendEnds);
  }

  public StoredPipe resend(UUID topicId, List<Long> ends) {
    return new StoredPipe(name, declared, paused, resumes, topicId, ends);
  }
}
