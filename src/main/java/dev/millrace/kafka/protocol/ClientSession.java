package dev.millrace.kafka.protocol;

import dev.millrace.broker.produce.BatchAppender;
import dev.millrace.config.HostPort;
import dev.millrace.model.Principal;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** One connection's client, as handlers see it. */
public final class ClientSession {
  private static final AtomicLong IDS = new AtomicLong();

  public interface CloseHook {
    /** {@code byClient} is false if this node closed the connection, for example on stopping. */
    void onClosed(boolean byClient);
  }

  private final long connectionId = IDS.incrementAndGet();
  private final String host;
  private final String listener;
  private final HostPort advertised;
  private final BatchAppender producer;
  private final ProducePipeline pipeline = new ProducePipeline();
  private final Set<CloseHook> hooks = new LinkedHashSet<>();
  private final BooleanSupplier isMemoryShort;
  private final AuthenticationState authentication;
  private final boolean isEncrypted;
  private String clientId = "";
  private boolean isClosed;
  private boolean closedByClient;

  public ClientSession(
      String host,
      String listener,
      HostPort advertised,
      BatchAppender producer,
      BooleanSupplier isMemoryShort,
      boolean isEncrypted,
      AuthenticationState authentication) {
    this.authentication = authentication;
    this.isEncrypted = isEncrypted;
    this.isMemoryShort = isMemoryShort;
    this.host = host;
    this.listener = listener;
    this.advertised = advertised;
    this.producer = producer;
  }

  /** Unique in this process. */
  public long connectionId() {
    return connectionId;
  }

  public Principal principal() {
    return authentication.principal();
  }

  /** The client id of the newest request that was started. */
  public String clientId() {
    return clientId;
  }

  public void setClientId(String clientId) {
    this.clientId = clientId;
  }

  public AuthenticationState authentication() {
    return authentication;
  }

  /** Also true when authentication is off. */
  public boolean isAuthenticated() {
    return authentication.isAuthenticated();
  }

  public boolean isEncrypted() {
    return isEncrypted;
  }

  /** The client's IP address. */
  public String host() {
    return host;
  }

  /** The name of the listener that accepted the connection. */
  public String listener() {
    return listener;
  }

  /** Where this client is told to find this node. */
  public HostPort advertised() {
    return advertised;
  }

  public BatchAppender producer() {
    return producer;
  }

  public ProducePipeline pipeline() {
    return pipeline;
  }

  /** Whether responses should be kept small, for lack of memory. Any thread may call this. */
  public boolean isMemoryShort() {
    return isMemoryShort.getAsBoolean();
  }

  /** Runs the hook when the connection closes, or now if it has. Equal hooks count once. */
  public void onClose(CloseHook hook) {
    if (isClosed) {
      hook.onClosed(closedByClient);
    } else {
      hooks.add(hook);
    }
  }

  public void cancelOnClose(CloseHook hook) {
    hooks.remove(hook);
  }

  /** Called by the connection, once. */
  public void markClosed(boolean byClient) {
    isClosed = true;
    closedByClient = byClient;
    List.copyOf(hooks).forEach(hook -> hook.onClosed(byClient));
    hooks.clear();
  }
}
