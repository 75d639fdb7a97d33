package dev.millrace.cli.produce;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;

class SendResultsTest {
  private final SendResults receipts = new SendResults(0);

  @Test
  void failedRecordsAmongStoredOnesAreListedByLine() {
    receipts.stored(1, 1, 0, 1);
    receipts.stored(1, 4, 0, 2);
    for (int number : new int[] {5, 3, 2}) {
      receipts.failed(number, 10 + number, new InvalidRecordException("No " + number));
    }

    assertThat(receipts.firstError()).isEqualTo("line 12: No 2");
    assertThat(receipts.describe("t"))
        .isEqualTo("2 records were stored in t: the first 5, but for lines 12-13, 15.");
  }

  @Test
  void aRecordWithoutAResponseIsInDoubt() {
    receipts.stored(1, 1, 0, 1);
    receipts.failed(2, 2, new TimeoutException("Expired"));

    assertThat(receipts.describe("t"))
        .isEqualTo("1 record was stored in t for certain, and perhaps line 2 too.");
  }
}
