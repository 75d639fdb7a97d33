package dev.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GroupClaimsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          groups | {"groups":["a","b","a"]} | [a, b]
          groups | {"groups":"a b"} | [a b]
          groups | {"groups":[7]} | [7]
          groups | {"groups":null,"roles":["a"]} | []
          groups,roles | {"groups":["a"],"roles":["b"]} | [a, b]
          realm_access.roles | {"realm_access":{"roles":["a"]}} | [a]
          realm_access.roles | {"realm_access":{},"roles":["a"]} | []
          resource_access.my.app.roles | {"resource_access":{"my.app":{"roles":["a"]}}} | [a]
          https://example.com/roles | {"https://example.com/roles":["a"]} | [a]
          """)
  void groupsAreFoundByTheirPaths(String paths, String claims, String groups) {
    assertThat(groupsIn(paths, claims).stream().sorted().toList()).hasToString(groups);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"groups":{"a":true}} | not a name or a list of names
          {"groups":["a",null]} | not a name or a list of names
          {"groups":[["a"]]} | not a name or a list of names
          {"_claim_names":{"groups":"src1"}} | must list them
          """)
  void groupsThatCannotBeReadAreNotTakenForNone(String claims, String problem) {
    assertThatThrownBy(() -> groupsIn("groups", claims)).hasMessageContaining(problem);
  }

  private static Set<String> groupsIn(String paths, String claims) {
    return new GroupClaims(List.of(paths.split(",", -1))).groupsIn(new JsonObject(claims));
  }
}
