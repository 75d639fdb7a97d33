package dev.millrace.kafka.protocol;

import dev.millrace.model.Principal;

/** One request's header, and who sent it. A null client id reads as empty. */
public record RequestContext(ClientSession client, short version, String clientId) {
  public Principal principal() {
    return client.principal();
  }
}
