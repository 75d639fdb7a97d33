package dev.millrace.security;

import dev.millrace.config.CertificateNameRules;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.metadata.access.Acl;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import java.security.cert.X509Certificate;
import java.util.List;

/** Makes a user of a client's certificate, which TLS has found trustworthy. Thread-safe. */
public final class CertificateAuthenticator {
  private static final String METHOD = "certificate";

  private final CertificateNameRules rules;
  private final String namePrefix;
  private final Authorizer authorizer;

  public CertificateAuthenticator(Config config, Authorizer authorizer) {
    this.authorizer = authorizer;
    rules = config.get(Settings.AUTH_CERT_NAME_RULES);
    namePrefix = config.get(Settings.AUTH_CERT_NAMES_ARE_USERS) ? "" : Principal.CERTIFICATE_PREFIX;
  }

  /** The client's own certificate is first. Records the login, or its failure, which it throws. */
  public Authentication authenticate(List<X509Certificate> chain, String host, long nowMs) {
    try {
      X509Certificate own = chain.get(0);
      long expiresMs =
          chain.stream()
              .mapToLong(each -> each.getNotAfter().toInstant().toEpochMilli())
              .min()
              .orElseThrow();
      if (expiresMs <= nowMs) {
        throw invalid("has expired");
      }
      Principal principal =
          Principal.user(nameIn(own), host, own.getNotBefore().toInstant().toEpochMilli());
      authorizer.requireAuthenticated(principal);
      authorizer.audit().loggedIn(METHOD, principal);
      return new Authentication(principal, expiresMs);
    } catch (BrokerException refusal) {
      authorizer.audit().loginFailed(METHOD, null, host, refusal);
      throw refusal;
    }
  }

  private String nameIn(X509Certificate certificate) {
    String subject = certificate.getSubjectX500Principal().getName();
    String name =
        namePrefix
            + rules
                .nameOf(subject)
                .filter(mapped -> !mapped.isEmpty())
                .orElseThrow(
                    () -> invalid("of '" + subject + "' has no name by auth.cert.name-rules"));
    if (!Acl.canName(name)) {
      throw invalid(
          "has a name of over " + Acl.MAX_NAME_BYTES + " bytes, or with a control character");
    }
    if (name.startsWith(Principal.PROVIDER_PREFIX)) {
      throw invalid("has a name that is an identity provider's");
    }
    return name;
  }

  private static BrokerException invalid(String problem) {
    return new BrokerException(ErrorCode.SASL_AUTHENTICATION_FAILED, "The certificate " + problem);
  }
}
