package dev.millrace.tls;

import io.vertx.core.net.PemKeyCertOptions;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.net.ssl.X509ExtendedTrustManager;

/**
 * What nodes prove themselves to each other with. The managers follow the files.
 *
 * @param initialPem for what must be given PEM before it can be given the managers
 */
public record ClusterTls(
    ChannelEncryption encryption,
    X509ExtendedKeyManager keys,
    X509ExtendedTrustManager trust,
    PemKeyCertOptions initialPem) {}
