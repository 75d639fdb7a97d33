package dev.millrace.client.internal.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.MillraceException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.X509KeyManager;

/** The certificate that a client shows. Its methods read files, and so block. */
public final class ClientCertificate {
  private final String chainPem;
  private final X509KeyManager keys;

  private ClientCertificate(String chainPem, X509KeyManager keys) {
    this.chainPem = chainPem;
    this.keys = keys;
  }

  public static Optional<ClientCertificate> of(ClientOptions options) {
    Path certificate = options.getCertificate();
    Path key = options.getKey();
    if (certificate == null || key == null) {
      return Optional.empty();
    }
    String chainPem = TrustedCertificates.certificatesIn(certificate);
    try {
      // Vert.x also reads OpenSSL's older forms of a key, which Kafka does not.
      var pem =
          new PemKeyCertOptions()
              .setCertValue(Buffer.buffer(chainPem))
              .setKeyValue(Buffer.buffer(Files.readString(key, ISO_8859_1)));
      var keys = (X509KeyManager) pem.getKeyManagerFactory(null).getKeyManagers()[0];
      return Optional.of(new ClientCertificate(chainPem, keys));
    } catch (Exception e) {
      String reason =
          Files.exists(key) ? "it holds no unencrypted key in PEM form" : "no such file";
      throw new MillraceException(
          MillraceException.Code.BAD_REQUEST, "Cannot read a key from " + key + ": " + reason, e);
    }
  }

  X509KeyManager keys() {
    return keys;
  }

  Map<String, Object> settings() {
    String[] rsa = keys.getClientAliases("RSA", null);
    String alias = (rsa == null ? keys.getClientAliases("EC", null) : rsa)[0];
    String pkcs8 = Base64.getMimeEncoder().encodeToString(keys.getPrivateKey(alias).getEncoded());
    return Map.of(
        "ssl.keystore.type",
        "PEM",
        "ssl.keystore.certificate.chain",
        chainPem,
        "ssl.keystore.key",
        "-----BEGIN PRIVATE KEY-----\n" + pkcs8 + "\n-----END PRIVATE KEY-----\n");
  }
}
