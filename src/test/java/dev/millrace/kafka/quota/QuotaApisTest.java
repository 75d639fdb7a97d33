package dev.millrace.kafka.quota;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static dev.millrace.testing.RawClient.production;
import static dev.millrace.testing.TestBroker.get;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofDefaultEntity;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofEntity;
import static org.apache.kafka.common.quota.ClientQuotaFilterComponent.ofEntityType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Batches;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.AlterClientQuotasOptions;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaAlteration.Op;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.apache.kafka.common.quota.ClientQuotaFilterComponent;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuotaApisTest {
  private static final String WRITE = "producer_byte_rate";
  private static final String READ = "consumer_byte_rate";

  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).withEncodedBus().start();
  }

  @AfterEach
  void removeAll() {
    all().keySet().forEach(entity -> alter(entity, new Op(WRITE, null), new Op(READ, null)));
    assertThat(all()).isEmpty();
  }

  @Test
  void aChangeKeepsTheOtherRateAndSurvivesARestart() {
    var entity = entity("user=ann client-id");
    alter(entity, new Op(WRITE, 1e3), new Op(READ, 2e3));
    alter(entity, new Op(READ, 5e9));

    broker.closeClients();
    broker.restart();

    assertThat(all()).isEqualTo(Map.of(entity, Map.of(WRITE, 1e3, READ, 5e9)));
  }

  @Test
  void aClientIdsQuotaTakesHoldOnAnOpenConnectionAndEndsWhenRemoved() {
    var client = broker.raw();
    var topic = client.topic(1);
    var write = production(topic, 0, Batches.ofSize(10_000));
    alter(entity("client-id=other"), new Op(WRITE, 10.0));
    assertThat(client.wire().call(ProduceResponseData.class, write).throttleTimeMs()).isZero();

    alter(entity("client-id=wire"), new Op(WRITE, 10.0), new Op(READ, 10.0));
    var written =
        client.wire().call(ProduceResponseData.class, production(topic, 0, Batches.ofSize(10_000)));
    var read = client.wire().call(FetchResponseData.class, fetching(topic, fetchAt(0, 0)));

    assertThat(written.throttleTimeMs()).isGreaterThan(990_000);
    assertThat(read.throttleTimeMs()).isGreaterThan(990_000);
    var held = client.wire().send(production(topic, 0, Batches.of("held")), 9);
    alter(entity("client-id=wire"), new Op(WRITE, null));
    assertThat(client.wire().receive(ProduceResponseData.class, held).throttleTimeMs()).isZero();
  }

  @Test
  void filtersMatchAsKafkasDo() {
    var ann = entity("user=ann");
    var annsClients = entity("user=ann client-id");
    var eachUser = entity("user");
    var loader = entity("client-id=loader");
    List.of(ann, annsClients, eachUser, loader).forEach(each -> alter(each, new Op(READ, 1e6)));

    assertThat(find(false, ofEntity("user", "ann"))).containsOnly(ann, annsClients);
    assertThat(find(true, ofEntity("user", "ann"))).containsOnly(ann);
    assertThat(find(true, ofEntityType("user"))).containsOnly(ann, eachUser);
    assertThat(find(false, ofDefaultEntity("user"))).containsOnly(eachUser);
    assertThat(find(false, ofEntityType("client-id"))).containsOnly(annsClients, loader);
    assertThat(find(true, ofEntityType("user"), ofDefaultEntity("client-id")))
        .containsOnly(annsClients);
    assertThat(find(false, ofEntity("user", ""))).isEmpty();
    assertThat(find(false, ofEntityType("ip"))).isEmpty();
    assertThat(find(true)).isEmpty();
    assertThatThrownBy(() -> find(false, ofEntityType("topic"))).hasMessageContaining("client-id");
    assertThatThrownBy(() -> find(false, ofEntityType("user"), ofDefaultEntity("user")))
        .hasMessageContaining("twice");
  }

  @ParameterizedTest
  @CsvSource({
    "user=ann, request_percentage, 50, does not enforce \"request_percentage\"",
    "user=ann, controller_mutation_rate, 5, does not enforce",
    "ip=127.0.0.1, connection_creation_rate, 5, none for \"ip\"",
    "user=ann, producer_byte_rate, 0, from 1 up",
    "user=ann, producer_byte_rate, 1.5, whole number",
    "user=ann, producer_byte_rate, NaN, whole number",
    "user=ann, producer_byte_rate, Infinity, whole number",
    "user=ann, consumer_byte_rate, 5, twice",
    "user=, producer_byte_rate, 5, cannot be empty",
    "user=a\tb, producer_byte_rate, 5, control characters",
    "'', producer_byte_rate, 5, 'a user, a client id, or both'"
  })
  void aRefusedChangeSaysWhyAndStoresNoneOfItsRates(
      String entity, String key, double value, String reason) {
    assertThatThrownBy(() -> alter(entity(entity), new Op(READ, 1e3), new Op(key, value)))
        .hasMessageContaining(reason);

    assertThat(all()).isEmpty();
  }

  @Test
  void validatingStoresNothing() {
    var change = new ClientQuotaAlteration(entity("user"), List.of(new Op(READ, 1e3)));
    var validateOnly = new AlterClientQuotasOptions().validateOnly(true);

    get(broker.admin().alterClientQuotas(List.of(change), validateOnly).all());

    assertThat(all()).isEmpty();
  }

  /** From words such as {@code user=ann}. A type alone is its default. */
  private static ClientQuotaEntity entity(String words) {
    Map<String, String> parts = new HashMap<>();
    for (String word : words.isEmpty() ? new String[0] : words.split(" ", -1)) {
      String[] typeAndName = word.split("=", 2);
      parts.put(typeAndName[0], typeAndName.length == 2 ? typeAndName[1] : null);
    }
    return new ClientQuotaEntity(parts);
  }

  private static void alter(ClientQuotaEntity entity, Op... changes) {
    var alteration = new ClientQuotaAlteration(entity, List.of(changes));
    get(broker.admin().alterClientQuotas(List.of(alteration)).all());
  }

  private static Map<ClientQuotaEntity, Map<String, Double>> all() {
    return get(broker.admin().describeClientQuotas(ClientQuotaFilter.all()).entities());
  }

  private static Set<ClientQuotaEntity> find(boolean strict, ClientQuotaFilterComponent... parts) {
    var filter =
        strict
            ? ClientQuotaFilter.containsOnly(List.of(parts))
            : ClientQuotaFilter.contains(List.of(parts));
    return get(broker.admin().describeClientQuotas(filter).entities()).keySet();
  }
}
