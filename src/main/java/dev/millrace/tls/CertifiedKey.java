package dev.millrace.tls;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.X509KeyManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A private key and its certificate chain. */
record CertifiedKey(PrivateKey key, List<X509Certificate> chain, PemKeyCertOptions pem) {
  private static final Logger LOG = LoggerFactory.getLogger(CertifiedKey.class);

  static CertifiedKey of(PemFile certFile, String certText, PemFile keyFile, String keyText) {
    List<X509Certificate> chain = certFile.parseCertificates(certText);
    String keyBlock = keyFile.blocks(keyText, "PRIVATE KEY").get(0);
    if (keyBlock.contains("ENCRYPTED")) {
      throw keyFile.invalid("is encrypted; `openssl pkey` writes a copy without the passphrase");
    }
    var pem =
        new PemKeyCertOptions()
            .setCertValue(
                Buffer.buffer(String.join("\n", certFile.blocks(certText, "CERTIFICATE"))))
            .setKeyValue(Buffer.buffer(keyBlock));
    X509Certificate leaf = chain.get(0);
    PrivateKey key = parseKey(pem, leaf, keyFile);
    if (!matches(key, leaf)) {
      throw keyFile.invalid("is not the key of the first certificate in " + certFile.path());
    }
    Instant end = leaf.getNotAfter().toInstant();
    if (end.isBefore(Instant.now())) {
      LOG.warn("The certificate in {} expired at {}", certFile.path(), end);
    }
    return new CertifiedKey(key, chain, pem);
  }

  /**
   * Vert.x parses the three key formats that OpenSSL writes, and needs no Vertx instance for bytes
   * in memory.
   */
  private static PrivateKey parseKey(PemKeyCertOptions pem, X509Certificate leaf, PemFile file) {
    try {
      var keys = (X509KeyManager) pem.getKeyManagerFactory(null).getKeyManagers()[0];
      String alias = keys.chooseServerAlias(leaf.getPublicKey().getAlgorithm(), null, null);
      return Objects.requireNonNull(keys.getPrivateKey(alias));
    } catch (Exception e) {
      // The cause is left out, in case it quotes the key.
      throw file.invalid("holds no RSA or EC key that fits the certificate");
    }
  }

  private static boolean matches(PrivateKey key, X509Certificate certificate) {
    try {
      String keyType = key.getAlgorithm();
      var signature =
          Signature.getInstance(
              keyType.equals("RSA")
                  ? "SHA256withRSA"
                  : keyType.equals("EC") ? "SHA256withECDSA" : keyType);
      signature.initSign(key);
      byte[] signed = signature.sign();
      signature.initVerify(certificate.getPublicKey());
      return signature.verify(signed);
    } catch (GeneralSecurityException mismatch) {
      return false;
    }
  }

  @Override
  public String toString() {
    return chain.get(0).getSubjectX500Principal().getName();
  }
}
