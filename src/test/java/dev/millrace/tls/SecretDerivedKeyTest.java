package dev.millrace.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.config.Secret;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECPublicKey;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;

class SecretDerivedKeyTest {
  private static final Secret SECRET = new Secret("0123456789abcdef0123456789abcdeé");

  private static final CertifiedKey KEY = SecretDerivedKey.of(SECRET);

  /** Nodes of different releases must agree. The value is from Python's cryptography package. */
  @Test
  void theDerivationDoesNotChange() {
    var key = (ECPublicKey) KEY.chain().get(0).getPublicKey();
    assertThat(key.getW().getAffineX().toString(16))
        .isEqualTo("b9fcc034317f61b2461b5d5e94f233d192aec854559104daa5cc4ad3bed2a8cc");
  }

  @Test
  void onlyACertificateFromTheSameSecretIsTrusted() throws CertificateException {
    X509TrustManager trust = ReloadingTrustManager.trusting(KEY.chain());
    trust.checkClientTrusted(chainOf(SECRET), "EC");
    X509Certificate[] other = chainOf(new Secret(SECRET.reveal() + "x"));
    assertThatThrownBy(() -> trust.checkClientTrusted(other, "EC"))
        .isInstanceOf(CertificateException.class);
  }

  private static X509Certificate[] chainOf(Secret secret) {
    return SecretDerivedKey.of(secret).chain().toArray(X509Certificate[]::new);
  }
}
