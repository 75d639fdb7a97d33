package dev.millrace.kafka.net;

import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.message.ApiMessageType;
import org.jspecify.annotations.Nullable;

/** Who one connection is, and which calls that lets it make. */
public final class Identity {
  /** A SASL login that is under way. */
  public interface Conversation {
    /** Fails with a refusal. */
    Future<byte[]> answer(byte[] token);
  }

  private final boolean isRequired;
  private Principal principal = Principal.ANONYMOUS;
  private @Nullable BooleanSupplier hasExpired;
  private @Nullable Conversation conversation;
  private boolean isBare;
  private @Nullable String dismissal;

  Identity(boolean isRequired) {
    this.isRequired = isRequired;
  }

  public Principal principal() {
    return principal;
  }

  public @Nullable Conversation conversation() {
    return conversation;
  }

  /** If {@code isBare}, its tokens come as frames of their own, with no header. */
  public void begin(Conversation conversation, boolean isBare) {
    this.conversation = conversation;
    this.isBare = isBare;
  }

  public void accept(Principal who, @Nullable BooleanSupplier hasExpired) {
    principal = who;
    this.hasExpired = hasExpired;
    conversation = null;
  }

  /** The connection is closed once the request at hand has been answered. */
  public void dismiss(String reason) {
    dismissal = reason;
  }

  boolean isAuthenticated() {
    return !isRequired || !principal.isAnonymous();
  }

  @Nullable String dismissal() {
    return dismissal;
  }

  @Nullable Conversation bareConversation() {
    return isBare ? conversation : null;
  }

  /** Throws if the connection may not make this call now. */
  void admit(ApiMessageType call) {
    if (dismissal != null) {
      throw new BadFrame(dismissal);
    }
    boolean hasLapsed = hasExpired != null && hasExpired.getAsBoolean();
    if ((!isAuthenticated() || hasLapsed || conversation != null)
        && call != ApiMessageType.API_VERSIONS
        && call != ApiMessageType.SASL_HANDSHAKE
        && call != ApiMessageType.SASL_AUTHENTICATE) {
      throw new BadFrame(
          "it sent "
              + call.name
              + (hasLapsed
                  ? " after auth.reauthenticate-ms"
                  : " before it had authenticated by SASL"));
    }
  }
}
