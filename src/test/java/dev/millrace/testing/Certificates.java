package dev.millrace.testing;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.io.pem.PemObject;

/** An authority of a test's own, which issues certificates for localhost as PEM files. */
public final class Certificates {
  private static final AtomicInteger SERIALS = new AtomicInteger();

  private final Path folder;
  private final KeyPair keys = newKeys("EC");
  private final X500Name name = new X500Name("CN=Test authority " + SERIALS.incrementAndGet());

  /** Writes {@link #authority}, and issues {@link #cert} and {@link #key}. */
  public Certificates(Path folder) {
    this.folder = folder;
    write(authority(), sign(name, keys, Extension.basicConstraints, new BasicConstraints(true)));
    renew("EC");
  }

  public Path authority() {
    return folder.resolve("ca.pem");
  }

  public Path cert() {
    return folder.resolve("cert.pem");
  }

  public Path key() {
    return folder.resolve("key.pem");
  }

  /** Replaces the certificate and its key, of the kind EC or RSA. Gives the serial number. */
  public BigInteger renew(String kind) {
    KeyPair pair = newKeys(kind);
    var names =
        new GeneralNames(
            new GeneralName[] {
              new GeneralName(GeneralName.dNSName, "localhost"),
              new GeneralName(GeneralName.iPAddress, "127.0.0.1")
            });
    var issued = sign(new X500Name("CN=localhost"), pair, Extension.subjectAlternativeName, names);
    write(cert(), issued);
    // RSA keys come out in OpenSSL's older form, so that both are tried.
    byte[] pkcs8 = pair.getPrivate().getEncoded();
    write(key(), kind.equals("RSA") ? pair.getPrivate() : new PemObject("PRIVATE KEY", pkcs8));
    return issued.getSerialNumber();
  }

  /** A client's certificate, and its key, in one new file. */
  public Path issue(String subject, Instant notAfter) {
    KeyPair pair = newKeys("EC");
    var usage = new ExtendedKeyUsage(KeyPurposeId.id_kp_clientAuth);
    var subjectName = X500Name.getInstance(new X500Principal(subject).getEncoded());
    Path file = folder.resolve("client-" + SERIALS.incrementAndGet() + ".pem");
    write(
        file,
        sign(subjectName, pair, Extension.extendedKeyUsage, usage, notAfter),
        new PemObject("PRIVATE KEY", pair.getPrivate().getEncoded()));
    return file;
  }

  public Path issue(String subject) {
    return issue(subject, Instant.now().plusSeconds(86_400));
  }

  /** For a broker's client ports. */
  public Map<String, String> settings() {
    return Map.of("tls.cert", cert().toString(), "tls.key", key().toString());
  }

  /** For Kafka's Java clients; {@code protocol} is SSL or SASL_SSL. */
  public Map<String, Object> kafkaSettings(String protocol) {
    return Map.of(
        "security.protocol",
        protocol,
        "ssl.truststore.type",
        "PEM",
        "ssl.truststore.location",
        authority().toString());
  }

  /** A store that holds only this authority. */
  public KeyStore trustStore() throws GeneralSecurityException, IOException {
    KeyStore authorities = KeyStore.getInstance("JKS");
    authorities.load(null, null);
    var pem = new ByteArrayInputStream(Files.readAllBytes(authority()));
    authorities.setCertificateEntry(
        "test", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    return authorities;
  }

  /** A client that trusts this authority, and shows no certificate. */
  public SSLContext client() {
    return showing(null, null);
  }

  /** A client that trusts this authority, and shows the certificate of {@code shown}. */
  public SSLContext client(Certificates shown) {
    return shown == null ? client() : showing(shown.cert(), shown.key());
  }

  /** A client that trusts this authority, and shows what {@link #issue} has made. */
  public SSLContext showing(Path issued) {
    return showing(issued, issued);
  }

  private SSLContext showing(Path cert, Path key) {
    try {
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(trustStore());
      KeyManager[] own =
          cert == null
              ? null
              : new PemKeyCertOptions()
                  .setCertValue(read(cert))
                  .setKeyValue(read(key))
                  .getKeyManagerFactory(null)
                  .getKeyManagers();
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(own, trust.getTrustManagers(), null);
      return context;
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private X509CertificateHolder sign(
      X500Name subject, KeyPair pair, ASN1ObjectIdentifier kind, ASN1Encodable extension) {
    return sign(subject, pair, kind, extension, Instant.now().plusSeconds(86_400));
  }

  private X509CertificateHolder sign(
      X500Name subject,
      KeyPair pair,
      ASN1ObjectIdentifier kind,
      ASN1Encodable extension,
      Instant notAfter) {
    try {
      Instant now = Instant.now();
      return new JcaX509v3CertificateBuilder(
              name,
              BigInteger.valueOf(SERIALS.incrementAndGet()),
              Date.from(now.minusSeconds(3600)),
              Date.from(notAfter),
              subject,
              pair.getPublic())
          .addExtension(kind, false, extension)
          .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()));
    } catch (IOException | OperatorCreationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static KeyPair newKeys(String kind) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance(kind);
      generator.initialize(kind.equals("EC") ? 256 : 2048);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Buffer read(Path file) throws IOException {
    return Buffer.buffer(Files.readAllBytes(file));
  }

  private void write(Path file, Object... contents) {
    try {
      Files.createDirectories(folder);
      try (var out = new JcaPEMWriter(Files.newBufferedWriter(file))) {
        for (Object content : contents) {
          out.writeObject(content);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
