package dev.millrace.security;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.HexFormat;

/**
 * What per-address limits count as one address: an IPv4 address, or the first 64 bits of an IPv6
 * one, since one machine can use every address in a /64.
 */
public record AddressPrefix(String prefix) {
  private static final int IPV6_PREFIX_BYTES = 8;

  public static AddressPrefix of(InetAddress address) {
    return of(address.getAddress());
  }

  /** Nothing is resolved, so text that is no IP address stands for itself. */
  static AddressPrefix of(String host) {
    byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
    return address == null ? new AddressPrefix(host) : of(address);
  }

  private static AddressPrefix of(byte[] address) {
    return new AddressPrefix(
        HexFormat.of().formatHex(address, 0, Math.min(address.length, IPV6_PREFIX_BYTES)));
  }
}
