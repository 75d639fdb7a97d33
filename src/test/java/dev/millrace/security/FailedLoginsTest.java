package dev.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FailedLoginsTest {
  @Test
  void anIpv6NetworkCountsAsOneAddress() {
    var failures = new FailedLogins(1);

    failures.count("fd00::1", "ann", 0);

    assertThat(failures.waitMs("fd00:0:0:0:0:0:0:2", "ann", 0)).isEqualTo(60_000);
    assertThat(failures.waitMs("fd00:0:0:1::1", "ann", 0)).isZero();
  }
}
