package dev.millrace.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeHeartbeat.Phase;
import dev.millrace.metadata.NodeLiveness;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.controller.ControllerFixture;
import dev.millrace.metadata.progress.NodeMark;
import dev.millrace.metadata.settings.SettingChange;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NodeHealthTest implements NodeLiveness {
  private final Map<Integer, Phase> phases = new HashMap<>();
  private ControllerFixture controller = ControllerFixture.ofNodes(3);

  @Test
  void aNodeThatHasGrownMayStopOnlyOnceItsTopicsHaveCopies() {
    controller = ControllerFixture.ofNodes(1);
    controller.create(2, null);
    assertThat(reasonNotToStop(1)).get().asString().contains("majority");

    controller.startEmpty(2);
    controller.startEmpty(3);
    controller.catchUp();
    assertThat(reasonNotToStop(1)).get().asString().contains("2 partition(s) offline");
    assertThat(reasonNotToStop(2)).isEmpty();

    controller.advanceTime(5000);
    assertThat(reasonNotToStop(1)).get().asString().contains("2 partition(s) offline");
    controller.catchUp();
    assertThat(reasonNotToStop(1)).isEmpty();
  }

  @Test
  void aNodeWithAPartitionsOnlyReplicaMayNeverStop() {
    int holder = controller.create(1, 1).partitions().get(0).leader();

    assertThat(reasonNotToStop(holder)).get().asString().contains("1 partition(s) offline");
    assertThat(reasonNotToStop(holder % 3 + 1)).isEmpty();
  }

  @Test
  void aTopicThatNeedsAllItsReplicasCountsToo() {
    controller.create(1, 3, SettingChange.set("min.insync.replicas", "3"));

    assertThat(reasonNotToStop(1)).get().asString().contains("1 below min.insync.replicas");
  }

  @Test
  void aNodeThatIsStoppingDoesNotCountThoughTheMetadataStillHasItInSync() {
    controller = ControllerFixture.ofNodes(5);
    var replicas = controller.create(1, 3).partitions().get(0).replicas();
    assertThat(reasonNotToStop(replicas.get(0))).isEmpty();

    phases.put(replicas.get(1), Phase.STOPPING);

    assertThat(reasonNotToStop(replicas.get(0))).get().asString().contains("min.insync.replicas");
  }

  private Optional<String> reasonNotToStop(int node) {
    var view = new MetadataView();
    view.publish(controller.metadata());
    view.setController(OptionalInt.of(1));
    return new NodeHealth(node, controller.incarnationOf(node), view, this, () -> true)
        .reasonNotToStop();
  }

  @Override
  public Map<Integer, NodeHeartbeat> alive() {
    Map<Integer, NodeHeartbeat> alive = new HashMap<>();
    for (NodeRegistration each : controller.metadata().registrations()) {
      Phase phase = phases.getOrDefault(each.id(), Phase.READY);
      alive.put(each.id(), new NodeHeartbeat(each.node(), phase, null, 0, 0, NodeMark.NONE));
    }
    return alive;
  }

  @Override
  public Set<Integer> gone() {
    return Set.of();
  }

  @Override
  public void onChange(Runnable listener) {}
}
