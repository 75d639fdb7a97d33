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
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the controller can be asked. With {@code dryRun} it checks and answers, but stores nothing.
 */
public sealed interface ControllerRequest<R>
    extends Request<ControllerRequest.ControllerResult<R>> {
  /** An answer, and the version of the metadata from which on it shows. */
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
   * Takes numbers, where null means the default, or an {@code assignment}: each partition's nodes.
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

  /** {@code assignment}, if given, has the nodes of each new partition. */
  @WireId(201)
  record AddPartitions(
      UUID topicId, int total, @Nullable List<List<Integer>> assignment, boolean dryRun)
      implements ControllerRequest<Topic> {}

  /** With {@code replace}, the settings that are not named go back to their defaults. */
  @WireId(202)
  record ChangeSettings(UUID topicId, List<SettingChange> changes, boolean replace, boolean dryRun)
      implements ControllerRequest<Topic> {}

  @WireId(203)
  record DeleteTopic(UUID topicId) implements ControllerRequest<Topic> {}

  /** Makes the transaction coordinator's log, unless it exists. */
  @WireId(204)
  record EnsureTransactionsTopic() implements ControllerRequest<Topic> {}

  /** Answered with false, and no change, if the pipe is not as expected. Null stands for none. */
  @WireId(205)
  record CompareAndSetPipe(String name, @Nullable StoredPipe expected, @Nullable StoredPipe wanted)
      implements ControllerRequest<Boolean> {}

  /** Changes nothing. Answered with the version that the controller has. */
  @WireId(206)
  record GetMetadataVersion() implements ControllerRequest<Long> {}

  /** Answered with the first of {@code count} ids that nobody else will ever get. */
  @WireId(207)
  record AllocateProducerIds(int count) implements ControllerRequest<Long> {}

  /**
   * A leader's wish for the placement with this version. Each member comes with the run that the
   * leader heard from. Any replica in sync may propose to leave out just itself, and so resign. The
   * outcome shows in the metadata.
   */
  @WireId(208)
  record AlterPartition(
      PartitionId partition, int proposer, int partitionEpoch, Map<Integer, UUID> isr)
      implements ControllerRequest<PartitionState> {}

  /** Elects the preferred replica or, if {@code unclean}, any that is up where none leads. */
  @WireId(209)
  record ElectLeader(PartitionId partition, boolean unclean)
      implements ControllerRequest<PartitionState> {}

  /** Starts a move to these replicas. Null calls off the move that is under way. */
  @WireId(210)
  record ReassignPartition(PartitionId partition, @Nullable List<Integer> replicas)
      implements ControllerRequest<PartitionState> {}

  /** Moves the node's replicas to the others, and then removes it. Answered when that begins. */
  @WireId(211)
  record RemoveNode(int node) implements ControllerRequest<Integer> {}

  /** A user exists while it has a credential. Answered with whether it then does. */
  @WireId(212)
  record ChangeUser(String name, List<Credential> set, List<ScramType> remove)
      implements ControllerRequest<Boolean> {}

  /** Answered with whether it is new. */
  @WireId(213)
  record AddAcl(Acl acl) implements ControllerRequest<Boolean> {}

  /** Answered with those that were removed. */
  @WireId(214)
  record RemoveAcls(AclFilter filter) implements ControllerRequest<List<Acl>> {}

  @WireId(215)
  record LogIn(Login login) implements ControllerRequest<Login> {}

  /** Answered with whether the login was open. */
  @WireId(216)
  record LogOut(String digest) implements ControllerRequest<Boolean> {}
}
