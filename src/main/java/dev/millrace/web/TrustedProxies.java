package dev.millrace.web;

import com.google.common.base.Splitter;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import io.vertx.core.http.HttpServerRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** The proxies whose word on a client's address counts. */
record TrustedProxies(List<IpSubnetFilterRule> networks) {
  private static final Splitter HOPS = Splitter.on(',').trimResults().omitEmptyStrings();

  String clientOf(HttpServerRequest request) {
    String peer = request.remoteAddress().hostAddress();
    return networks.isEmpty() ? peer : clientOf(peer, request.headers().getAll("X-Forwarded-For"));
  }

  /**
   * Each proxy adds the address that it heard from, so the last that is no listed proxy is the
   * client. Whatever stands before that, the client may have made up.
   */
  String clientOf(String peer, List<String> forwardedFor) {
    List<String> hops = HOPS.splitToList(String.join(",", forwardedFor));
    String client = peer;
    for (int i = hops.size() - 1; i >= 0 && isListed(client); i--) {
      // Some load balancers add the port.
      InetAddress hop =
          NetUtil.createInetAddressFromIpAddressString(
              hops.get(i).replaceFirst("^([\\d.]+|\\[.+]):\\d+$", "$1"));
      if (hop == null) {
        break;
      }
      client = hop.getHostAddress();
    }
    return client;
  }

  boolean isProxied(HttpServerRequest request) {
    return isListed(request.remoteAddress().hostAddress());
  }

  private boolean isListed(String host) {
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    return address != null
        && networks.stream().anyMatch(each -> each.matches(new InetSocketAddress(address, 0)));
  }
}
