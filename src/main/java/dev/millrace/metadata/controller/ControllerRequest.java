package dev.millrace.metadata.controller;

import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.AclFilter;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.Revocation;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaChange;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A request to the controller. With {@code dryRun} the controller validates and responds, but
 * stores nothing.
 */
public sealed interface ControllerRequest<R>
    extends Request<ControllerRequest.ControllerResult<R>> {
  /** A response, and the first version of the metadata that shows its effect. */
  record ControllerResult<R>(R value, long version) {}

  @Override
  default Transport transport() {
    return Transport.PEER;
  }

  @Override
  default long rpcTimeoutMs() {
    return 2 * DEFAULT_TIMEOUT_MS;
  }

  /**
   * Takes either counts, where null means the default, or an {@code assignment} of nodes to each
   * partition.
   */
  @WireId(200)
  record CreateTopic(
      String name,
      @Nullable Integer partitions,
      @Nullable Integer replicas,
      List<List<Integer>> assignment,
      List<SettingChange> settings,
      boolean dryRun)
      implements ControllerRequest<Topic> {

    public static CreateTopic withDefaults(String name) {
      return new CreateTopic(name, null, null, List.of(), List.of(), false);
    }
  }

  /**
   * Raises a topic's number of partitions.
   *
   * @param assignment if given, the nodes of each new partition
   * @param assumedSettings for a dry run: changes that the caller will have made by the real one
   */
  @WireId(201)
  record AddPartitions(
      UUID topicId,
      int total,
      @Nullable List<List<Integer>> assignment,
      List<SettingChange> assumedSettings,
      boolean dryRun)
      implements ControllerRequest<Topic> {
    public AddPartitions(
        UUID topicId, int total, @Nullable List<List<Integer>> assignment, boolean dryRun) {
      this(topicId, total, assignment, List.of(), dryRun);
    }

    AddPartitions asDryRun() {
      return new AddPartitions(topicId, total, assignment, assumedSettings, true);
    }
  }

  /** With {@code replace}, the settings that are not named go back to their defaults. */
  @WireId(202)
  record ChangeSettings(UUID topicId, List<SettingChange> changes, boolean replace, boolean dryRun)
      implements ControllerRequest<Topic> {}

  @WireId(203)
  record DeleteTopic(UUID topicId) implements ControllerRequest<Topic> {}

  /** Creates the transaction coordinator's topic, unless it exists. */
  @WireId(204)
  record EnsureTransactionsTopic() implements ControllerRequest<Topic> {}

  @WireId(260)
  record EnsureSchemasTopic() implements ControllerRequest<Topic> {}

  /**
   * Responds false, and changes nothing, if the pipe is not as expected. Null stands for no pipe.
   */
  @WireId(245)
  record CompareAndSetPipe(String name, @Nullable StoredPipe expected, @Nullable StoredPipe wanted)
      implements ControllerRequest<Boolean> {}

  @WireId(255)
  record DescribeQuorum() implements ControllerRequest<QuorumStatus> {}

  /** Responds with the controller's metadata version. */
  @WireId(206)
  record GetMetadataVersion() implements ControllerRequest<Long> {}

  /**
   * Responds with the first of a block of {@code count} producer ids that are never allocated
   * again.
   */
  @WireId(207)
  record AllocateProducerIds(int count) implements ControllerRequest<Long> {}

  /**
   * A leader's proposal of a new ISR, valid only in this partition epoch. Each replica comes with
   * the incarnation that the leader heard from. Any in-sync replica may also propose to remove just
   * itself, and so resign. The outcome shows in the metadata.
   */
  @WireId(208)
  record AlterPartition(
      PartitionId partition, int proposer, int partitionEpoch, Map<Integer, UUID> isr)
      implements ControllerRequest<PartitionState> {}

  /**
   * Elects the preferred replica or, if {@code unclean}, the best live replica of a leaderless
   * partition.
   */
  @WireId(209)
  record ElectLeader(PartitionId partition, boolean unclean)
      implements ControllerRequest<PartitionState> {}

  /** Starts a reassignment to these replicas. Null cancels the reassignment in progress. */
  @WireId(210)
  record ReassignPartition(PartitionId partition, @Nullable List<Integer> replicas)
      implements ControllerRequest<PartitionState> {}

  /**
   * Reassigns the node's replicas to other nodes, and then removes the node. Responds when that
   * begins.
   */
  @WireId(211)
  record RemoveNode(int node) implements ControllerRequest<Integer> {}

  /**
   * Starts the moves that spread replicas and leaders evenly, and responds with them.
   *
   * @param keepsPlaced whether to leave alone the topics whose nodes a user chose
   */
  @WireId(225)
  record Balance(boolean keepsPlaced, boolean dryRun) implements ControllerRequest<BalancePlan> {}

  /** {@code remaining} more partitions should move, which did not fit in one request. */
  record BalancePlan(List<PlannedMove> moves, int remaining) {}

  /** A partition's replicas before and after, the preferred leader first. */
  record PlannedMove(String topic, int partition, List<Integer> from, List<Integer> to) {}

  /** A user exists while it has a credential. Responds with whether the user exists afterwards. */
  @WireId(212)
  record ChangeUser(String name, List<Credential> set, List<ScramType> remove)
      implements ControllerRequest<Boolean> {}

  /** Responds with whether the ACL is new. */
  @WireId(213)
  record AddAcl(Acl acl) implements ControllerRequest<Boolean> {}

  /** Responds with the ACLs that were removed. */
  @WireId(214)
  record RemoveAcls(AclFilter filter) implements ControllerRequest<List<Acl>> {}

  /** Responds with the entity's quota afterwards. */
  @WireId(222)
  record ChangeQuota(QuotaChange change, boolean dryRun)
      implements ControllerRequest<ClientQuota> {}

  /** Responds with whether that changed anything. */
  @WireId(246)
  record RevokeToken(Revocation revocation) implements ControllerRequest<Boolean> {}

  @WireId(275)
  record LogIn(Login login) implements ControllerRequest<Login> {}

  /** Responds with whether the login was open. */
  @WireId(216)
  record LogOut(String digest) implements ControllerRequest<Boolean> {}
}
