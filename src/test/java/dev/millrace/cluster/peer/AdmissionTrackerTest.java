package dev.millrace.cluster.peer;

import static dev.millrace.cluster.peer.AdmissionTracker.DUPLICATE_GRACE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.peer.HandshakeResponse.Kind;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class AdmissionTrackerTest {
  private final AdmissionTracker standing = new AdmissionTracker(List.of(2, 3));

  @Test
  void aNodeIsAdmittedOnceAllWereTried() {
    answer(2, Kind.ACCEPTED, true);
    assertThat(standing.isAdmitted()).isFalse();
    standing.onUnreachable(3);
    assertThat(standing.isAdmitted()).isTrue();
  }

  @Test
  void aStrangerExpelsOnlyANewcomerThatNobodyAccepts() {
    answer(2, Kind.INCOMPATIBLE, true);
    assertThat(standing.reasonToStop(false, false, 0)).as("3 may yet accept").isEmpty();
    answer(3, Kind.ACCEPTED, false);
    assertThat(standing.reasonToStop(false, false, 0)).isEmpty();
    standing.onUnreachable(3);
    assertThat(standing.reasonToStop(true, false, 0)).as("it is established").isEmpty();
    assertThat(standing.reasonToStop(false, false, 0)).contains("Node 2 refused this node: why");
  }

  @Test
  void ofTwoNewcomersNeitherExpelsTheOther() {
    answer(2, Kind.INCOMPATIBLE, false);
    standing.onUnreachable(3);
    assertThat(standing.reasonToStop(false, false, 60_000)).isEmpty();
  }

  @Test
  void aRestartedNodeWaitsOutItsLastRun() {
    answer(2, Kind.DUPLICATE, true);
    answer(3, Kind.ACCEPTED, true);
    assertThat(standing.isAdmitted()).isFalse();
    assertThat(standing.reasonToStop(false, false, FailureDetector.TIMEOUT_MS)).isEmpty();
    assertThat(standing.reasonToStop(false, false, DUPLICATE_GRACE_MS)).isPresent();
  }

  @Test
  void anEstablishedNodeYieldsOnlyToADuplicateThatAllHaveAccepted() {
    answer(2, Kind.DUPLICATE, true);
    answer(3, Kind.ACCEPTED, true);
    assertThat(standing.reasonToStop(true, false, DUPLICATE_GRACE_MS)).isEmpty();
    answer(3, Kind.DUPLICATE, true);
    assertThat(standing.reasonToStop(true, false, DUPLICATE_GRACE_MS)).isPresent();
  }

  private void answer(int node, Kind kind, boolean established) {
    standing.onResponse(
        node, new HandshakeResponse(kind, "why", established, UUID.randomUUID()), 0);
  }
}
