package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs {@link NetworkSplitDrill} in namespaces of its own. It needs root, iproute2 and nftables.
 */
@Tag("heavy")
class SplitIT {
  @Test
  void aSplitWithTheLeaderInTheMinorityLosesNoAcknowledgedRecord(@TempDir Path folder)
      throws Exception {
    assertThat(NamespaceNetwork.runInNamespaces(NetworkSplitDrill.class, folder))
        .contains(NetworkSplitDrill.DONE);
  }
}
