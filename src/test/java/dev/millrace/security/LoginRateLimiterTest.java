package dev.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LoginRateLimiterTest {
  @Test
  void anIpv6NetworkCountsAsOneAddress() {
    var failures = new LoginRateLimiter(1);

    failures.recordFailure("fd00::1", "ann", 0);

    assertThat(failures.waitMs("fd00:0:0:0:0:0:0:2", "ann", 0)).isEqualTo(60_000);
    assertThat(failures.waitMs("fd00:0:0:1::1", "ann", 0)).isZero();
  }
}
