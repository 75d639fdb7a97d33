package dev.millrace.kafka.security;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.access.Operation;
import io.vertx.core.Future;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;

/** Registers this package's handlers. */
public final class SecurityApis {
  private SecurityApis() {}

  public static void addTo(ApiTable table, Broker broker, Broker.NodeServices shared) {
    var sasl = new SaslApis(broker.loop(), shared);
    table.add(ApiMessageType.SASL_HANDSHAKE, SaslHandshakeRequestData.class, sasl::handshake);
    table.add(
        ApiMessageType.SASL_AUTHENTICATE, SaslAuthenticateRequestData.class, sasl::authenticate);
    var users = new UserApis(broker.accounts());
    table.add(
        ApiMessageType.DESCRIBE_USER_SCRAM_CREDENTIALS,
        DescribeUserScramCredentialsRequestData.class,
        users::describe);
    table.add(
        ApiMessageType.ALTER_USER_SCRAM_CREDENTIALS,
        AlterUserScramCredentialsRequestData.class,
        users::alter);
    table.add(
        ApiMessageType.DESCRIBE_CLIENT_QUOTAS,
        DescribeClientQuotasRequestData.class,
        (context, unused) -> noQuotas(broker, context));
    var acls = new AclApis(broker.accounts());
    table.add(ApiMessageType.CREATE_ACLS, CreateAclsRequestData.class, acls::create);
    table.add(ApiMessageType.DESCRIBE_ACLS, DescribeAclsRequestData.class, acls::describe);
    table.add(ApiMessageType.DELETE_ACLS, DeleteAclsRequestData.class, acls::delete);
  }

  /** Kafka's tool asks for these before it shows users. None can be set for a single client. */
  private static Future<DescribeClientQuotasResponseData> noQuotas(
      Broker broker, RequestContext context) {
    var response = new DescribeClientQuotasResponseData().setErrorMessage(null);
    return broker
        .nodes()
        .withMetadata(
            context.principal(),
            Operation.DESCRIBE_CONFIGS,
            unused -> Future.succeededFuture(response))
        .otherwise(
            why ->
                response
                    .setErrorCode(KafkaTypes.code(why))
                    .setErrorMessage(KafkaTypes.message(why)));
  }
}
