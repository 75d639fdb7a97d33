package dev.millrace.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.config.TextDecoder;
import dev.millrace.model.StartupException;
import java.io.ByteArrayInputStream;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A file of certificates or a key, and the setting that names it. */
record PemFile(String setting, Path path) {
  private static final int MAX_BYTES = 1 << 20;

  String read() {
    try (InputStream in = Files.newInputStream(path)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw invalid("is too large for a PEM file");
      }
      // PEM is printable ASCII. A copy from a web page can add no-break spaces and the like.
      return TextDecoder.decode(bytes).replaceAll("[^\\n\\r -~]", "");
    } catch (NoSuchFileException e) {
      throw invalid("does not exist");
    } catch (AccessDeniedException e) {
      throw invalid("may not be read by this user");
    } catch (CharConversionException e) {
      throw invalid(e.getMessage() + ". A DER or PKCS #12 file must be converted to PEM");
    } catch (IOException e) {
      throw invalid("cannot be read: " + e.getMessage());
    }
  }

  List<X509Certificate> parseCertificates(String text) {
    try {
      List<X509Certificate> found = new ArrayList<>();
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (String block : blocks(text, "CERTIFICATE")) {
        var in = new ByteArrayInputStream(block.getBytes(ISO_8859_1));
        found.add((X509Certificate) factory.generateCertificate(in));
      }
      return found;
    } catch (CertificateException e) {
      throw invalid("holds a certificate that cannot be read: " + e.getMessage());
    }
  }

  /**
   * Only the blocks whose label ends with {@code label}, since one file may hold both a key and
   * certificates.
   */
  List<String> blocks(String text, String label) {
    List<String> found =
        Pattern.compile(
                "-----BEGIN ([A-Z ]*" + label + ")-----.*?-----END \\1-----", Pattern.DOTALL)
            .matcher(text)
            .results()
            .map(MatchResult::group)
            .toList();
    if (found.isEmpty()) {
      throw invalid("holds no whole " + label.toLowerCase(Locale.ROOT) + " in PEM form");
    }
    return found;
  }

  StartupException invalid(String reason) {
    return new StartupException("%s: %s %s".formatted(setting, path, reason));
  }
}
