package dev.millrace.kafka.security;

import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.AuthenticationState;
import dev.millrace.kafka.protocol.FatalRequestException;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;

/** SaslAuthenticate, which carries the tokens of the exchange that SaslHandshake started. */
record SaslAuthenticateApi() implements ApiTable.Handler<SaslAuthenticateRequestData> {
  @Override
  public Future<SaslAuthenticateResponseData> handle(
      RequestContext context, SaslAuthenticateRequestData request) {
    AuthenticationState authentication = context.client().authentication();
    AuthenticationState.SaslExchange exchange = authentication.exchange();
    var response = new SaslAuthenticateResponseData().setErrorMessage(null);
    if (exchange == null) {
      return Future.succeededFuture(
          response
              .setErrorCode(ErrorCode.ILLEGAL_SASL_STATE.number())
              .setErrorMessage("SaslHandshake comes first"));
    }
    return exchange
        .evaluate(request.authBytes())
        .map(
            reply ->
                response
                    .setAuthBytes(reply)
                    .setSessionLifetimeMs(
                        authentication.exchange() == null ? authentication.sessionLifetimeMs() : 0))
        .recover(
            failure -> {
              BrokerException error = BrokerException.of(failure);
              if (error.code().isRetriable()) {
                // Clients give up on a failed login, and try again after a closed connection.
                return Future.failedFuture(
                    new FatalRequestException(
                        "its login cannot be checked now: " + error.getMessage()));
              }
              authentication.closeAfterResponse("its login failed");
              return Future.succeededFuture(
                  response
                      .setErrorCode(ErrorCode.SASL_AUTHENTICATION_FAILED.number())
                      .setErrorMessage(error.getMessage()));
            });
  }
}
