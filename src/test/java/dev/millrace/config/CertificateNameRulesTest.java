package dev.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.security.ssl.SslPrincipalMapper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CertificateNameRulesTest {
  private static final List<String> NAMES =
      List.of("CN=Ann,OU=Sales,O=Shop", "CN=Bob\\, Jr.,O=Shop", "CN=a/b", "OU=x,CN=$1", "O=Shop");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DEFAULT",
        "RULE:^CN=(.*?),OU=Sales.*$/$1/",
        "RULE:^CN=(.*?),OU=(.*?),O=(.*?)$/$1@$2/L, RULE:^.*[Cc][Nn]=([^,]*).*$/$1/U,DEFAULT",
        "RULE:^CN=a\\/(b{1,2})$/x\\/$1/ , DEFAULT",
        "RULE:O=Shop/shop/"
      })
  void rulesGiveTheNamesThatKafkasDo(String rules) {
    for (String name : NAMES) {
      assertThat(CertificateNameRules.parse(rules).orElseThrow().nameOf(name))
          .as(name)
          .isEqualTo(kafkas(rules, name));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "CN", "RULE:a/b", "RULE:(/a/", "RULE:(a)/$2/", "RULE:a/b/X", "DEFAULT,x"})
  void aRuleThatCannotWorkIsRefused(String rules) {
    assertThat(CertificateNameRules.parse(rules)).isEmpty();
  }

  @Test
  void aCertificatesNameStaysWholeAmongSuperUsers(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("millrace.yaml"),
            "auth:\n  super-users: ['cert:CN=Bob\\, Jr.,O=Shop', 'CN=c', ann]\n");

    assertThat(
            ConfigLoader.load(file, Map.of(), List.of(), warning -> {})
                .get(Settings.AUTH_SUPER_USERS))
        .containsExactly("cert:CN=Bob\\, Jr.,O=Shop", "CN=c", "ann");
    assertThat(
            Config.of(Map.of("auth.super-users", "a,cert:CN=b,O=c,Group:d"))
                .get(Settings.AUTH_SUPER_USERS))
        .containsExactly("a", "cert:CN=b,O=c", "Group:d");
  }

  private static Optional<String> kafkas(String rules, String name) {
    try {
      return Optional.of(SslPrincipalMapper.fromRules(rules).getName(name));
    } catch (IOException noRuleMatches) {
      return Optional.empty();
    }
  }
}
