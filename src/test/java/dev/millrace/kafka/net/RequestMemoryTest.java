package dev.millrace.kafka.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RequestMemoryTest {
  private static final int LIMIT = 8 << 20;
  private static final int HELD = 100_000;
  private static final int MODEST = 200_000;

  private final RequestMemory memory = new RequestMemory(LIMIT);
  private final List<String> woken = new ArrayList<>();
  private final RequestMemory.Holder first = () -> woken.add("first");
  private final RequestMemory.Holder second = () -> woken.add("second");

  @BeforeEach
  void useItUp() {
    memory.addUsedBytes(LIMIT + 1);
  }

  @Test
  void aConnectionThatHoldsLittleReadsOn() {
    assertThat(memory.mayRead(first, 100, 0)).isTrue();
    assertThat(memory.mayRead(second, HELD, 0)).isFalse();
  }

  @Test
  void aPermitIsGoodForOneFrame() {
    assertThat(memory.mayRead(first, HELD, LIMIT)).isTrue();
    assertThat(memory.mayRead(second, HELD, LIMIT)).isFalse();
    assertThat(memory.mayRead(first, LIMIT, 0)).as("its frame is in flight").isFalse();
    assertThat(woken).isEmpty();

    assertThat(memory.mayRead(first, HELD, LIMIT)).as("its next frame").isFalse();

    assertThat(woken).containsExactly("second");
    assertThat(memory.mayRead(second, HELD, LIMIT)).isTrue();
  }

  @Test
  void aPermitThatWasUsedCanEndWhileItsHolderStillHoldsAResponse() {
    memory.mayRead(first, HELD, LIMIT);
    memory.mayRead(second, HELD, LIMIT);
    memory.releasePermit(first);
    assertThat(woken).as("its frame is not whole yet").isEmpty();

    memory.mayRead(first, LIMIT, 0);
    memory.releasePermit(first);
    assertThat(woken).containsExactly("second");
    assertThat(memory.mayRead(first, LIMIT, 0)).isFalse();
  }

  @Test
  void aSmallFrameDoesNotWaitForALargeOne() {
    assertThat(memory.mayRead(first, HELD, LIMIT)).isTrue();
    assertThat(memory.mayRead(second, HELD, MODEST)).isTrue();
  }

  @Test
  void aConnectionThatSentLargeFramesDoesNotWaitForNewOnes() {
    memory.mayRead(first, HELD, LIMIT);

    assertThat(memory.mayRead(second, HELD, LIMIT)).isFalse();
    assertThat(memory.mayRead(largeSender("known"), HELD, LIMIT)).isTrue();
  }

  @Test
  void aFrameOvertakesLargerOnesButNotForEver() {
    RequestMemory.Holder holding = largeSender("holding");
    memory.mayRead(holding, HELD, LIMIT);
    memory.mayRead(largeSender("larger"), HELD, LIMIT);

    for (int round = 0; round < 10; round++) {
      RequestMemory.Holder next = largeSender("smaller");
      memory.mayRead(next, HELD, LIMIT / 4);
      memory.remove(holding);
      holding = next;
    }

    assertThat(woken).startsWith("smaller", "smaller").contains("larger");
  }

  @Test
  void freedMemoryWakesPausedConnections() {
    memory.mayRead(first, HELD, 0);
    memory.addUsedBytes(-1);

    assertThat(woken).containsExactly("first");
    assertThat(memory.mayRead(first, HELD, 0)).isTrue();
  }

  private RequestMemory.Holder largeSender(String name) {
    return new RequestMemory.Holder() {
      @Override
      public void retry() {
        woken.add(name);
      }

      @Override
      public boolean hasSentLargeFrame() {
        return true;
      }
    };
  }
}
