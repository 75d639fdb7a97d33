package dev.millrace.client.internal.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The certificates that a client trusts. Its methods read a file, and so block. */
public final class TrustedCertificates {
  private static final Pattern CERTIFICATE =
      Pattern.compile("-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", Pattern.DOTALL);

  private TrustedCertificates() {}

  /** The certificates alone, as PEM. The file may be in UTF-16, or hold a key too. */
  public static String certificatesIn(Path pemFile) {
    try {
      String ascii = Files.readString(pemFile, ISO_8859_1).replaceAll("[^\\n\\r -~]", "");
      String pem =
          CERTIFICATE.matcher(ascii).results().map(MatchResult::group).collect(joining("\n"));
      if (pem.isEmpty()) {
        throw new CertificateException("it holds none in PEM form");
      }
      return pem;
    } catch (IOException | CertificateException e) {
      throw unreadable(pemFile, e);
    }
  }

  /** Without a file, it trusts what the JVM does. */
  public static SSLContext contextOf(@Nullable Path pemFile, @Nullable ClientCertificate own) {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(
          own == null ? null : new KeyManager[] {own.keys()},
          pemFile == null ? null : trustIn(pemFile),
          null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw unreadable(pemFile, e);
    }
  }

  private static TrustManager[] trustIn(Path pemFile) throws IOException, GeneralSecurityException {
    KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
    trusted.load(null, null);
    var pem = new ByteArrayInputStream(certificatesIn(pemFile).getBytes(ISO_8859_1));
    for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
      trusted.setCertificateEntry("trusted-" + trusted.size(), each);
    }
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    return trust.getTrustManagers();
  }

  private static MillraceException unreadable(@Nullable Path pemFile, Exception cause) {
    String reason = pemFile == null || Files.exists(pemFile) ? cause.getMessage() : "no such file";
    return new MillraceException(
        Code.BAD_REQUEST, "Cannot read certificates from " + pemFile + ": " + reason, cause);
  }
}
