package dev.millrace.kafka.security;

import static dev.millrace.kafka.protocol.ApiType.ALTER_USER_SCRAM_CREDENTIALS;
import static dev.millrace.kafka.protocol.ApiType.CREATE_ACLS;
import static dev.millrace.kafka.protocol.ApiType.DELETE_ACLS;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_ACLS;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_USER_SCRAM_CREDENTIALS;
import static dev.millrace.kafka.protocol.ApiType.SASL_AUTHENTICATE;
import static dev.millrace.kafka.protocol.ApiType.SASL_HANDSHAKE;

import dev.millrace.broker.Broker;
import dev.millrace.broker.NodeServices;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiType;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;

/** Registers this package's handlers. */
public final class SecurityApis {
  private SecurityApis() {}

  public static void addTo(ApiTable table, Broker broker, NodeServices shared) {
    table.add(
        SASL_HANDSHAKE,
        SaslHandshakeRequestData.class,
        new SaslHandshakeApi(broker.loop(), shared));
    table.add(SASL_AUTHENTICATE, SaslAuthenticateRequestData.class, new SaslAuthenticateApi());
    table.add(
        DESCRIBE_USER_SCRAM_CREDENTIALS,
        DescribeUserScramCredentialsRequestData.class,
        new DescribeUserScramCredentialsApi(broker.securityAdmin()));
    table.add(
        ALTER_USER_SCRAM_CREDENTIALS,
        AlterUserScramCredentialsRequestData.class,
        new AlterUserScramCredentialsApi(broker.securityAdmin()));
    table.addRaw(ApiType.REVOKE_TOKEN, new RevokeTokenApi(broker.tokenRevoker()));
    table.add(CREATE_ACLS, CreateAclsRequestData.class, new CreateAclsApi(broker.securityAdmin()));
    table.add(
        DESCRIBE_ACLS, DescribeAclsRequestData.class, new DescribeAclsApi(broker.securityAdmin()));
    table.add(DELETE_ACLS, DeleteAclsRequestData.class, new DeleteAclsApi(broker.securityAdmin()));
  }
}
