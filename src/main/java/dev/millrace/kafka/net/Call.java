package dev.millrace.kafka.net;

import dev.millrace.model.Principal;

/** One request's header, and who sent it. A null client id reads as empty. */
public record Call(Client client, short version, String clientId) {
  public Principal principal() {
    return client.principal();
  }
}
