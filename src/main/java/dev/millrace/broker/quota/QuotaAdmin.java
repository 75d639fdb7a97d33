package dev.millrace.broker.quota;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest.ChangeQuota;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaChange;
import dev.millrace.metadata.quota.QuotaEntity;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;

/** Lists and changes the stored quotas, for those with the rights to the cluster's configs. */
public final class QuotaAdmin {
  private final ControllerClient controller;
  private final MetadataView view;
  private final Authorizer authorizer;

  public QuotaAdmin(ControllerClient controller, MetadataView view, Authorizer authorizer) {
    this.controller = controller;
    this.view = view;
    this.authorizer = authorizer;
  }

  /** In order of user, then of client id. Throws if the caller may not see them. */
  public List<ClientQuota> list(Principal principal) {
    authorizer.require(principal, Operation.DESCRIBE_CONFIGS, Resource.CLUSTER);
    return view.current().access().quotas().values().stream()
        .sorted(Comparator.comparing(ClientQuota::entity, QuotaEntity.ORDER))
        .toList();
  }

  /**
   * Runs {@code change}, which may throw, only for a caller who may change quotas. Completes with
   * the entity's quota, once this node enforces it.
   */
  public Future<ClientQuota> change(
      Principal principal, Supplier<QuotaChange> change, boolean dryRun) {
    AuditEvent attempt =
        AuditEvent.of(principal, "quota.alter", AuditEvent.CLUSTER).dryRunIf(dryRun);
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.ALTER_CONFIGS, Resource.CLUSTER, attempt);
          return authorizer
              .audit()
              .change(
                  attempt,
                  () -> controller.call(new ChangeQuota(change.get(), dryRun)),
                  quota -> accepted(attempt, quota));
        });
  }

  private static AuditEvent accepted(AuditEvent attempt, ClientQuota quota) {
    return attempt
        .with("user", quota.entity().user())
        .with("clientId", quota.entity().clientId())
        .with("writeBytesPerSecond", quota.writeRate())
        .with("readBytesPerSecond", quota.readRate());
  }
}
