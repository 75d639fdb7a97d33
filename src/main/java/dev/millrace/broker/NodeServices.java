package dev.millrace.broker;

import dev.millrace.audit.AuditTrail;
import dev.millrace.broker.pipe.PipeGroups;
import dev.millrace.broker.quota.ClientQuotas;
import dev.millrace.broker.schema.Schemas;
import dev.millrace.config.Config;
import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.security.Authorizer;
import dev.millrace.security.PasswordAuthenticator;
import dev.millrace.security.TokenAuthenticator;

/**
 * What all of a node's front ends share. Its {@code owners} decide whether requests reach other
 * nodes.
 */
public record NodeServices(
    Config config,
    MetadataView view,
    PartitionOwners owners,
    ClientQuotas quotas,
    Authorizer authorizer,
    PasswordAuthenticator passwords,
    TokenAuthenticator tokens,
    PipeGroups pipeGroups,
    Schemas.Shared schemas) {
  public NodeServices(Config config, MetadataView view, PartitionOwners owners) {
    this(config, view, owners, new AuditTrail(config));
  }

  private NodeServices(Config config, MetadataView view, PartitionOwners owners, AuditTrail audit) {
    this(
        config,
        view,
        owners,
        new ClientQuotas(config, view),
        new Authorizer(config, view, audit),
        new PasswordAuthenticator(config, view, audit),
        new TokenAuthenticator(config),
        new PipeGroups(),
        new Schemas.Shared(config));
  }

  public AuditTrail audit() {
    return authorizer.audit();
  }

  /** For clients that do not find leaders themselves. */
  public NodeServices acrossNodes() {
    return new NodeServices(
        config,
        view,
        owners.acrossNodes(view),
        quotas,
        authorizer,
        passwords,
        tokens,
        pipeGroups,
        schemas);
  }
}
