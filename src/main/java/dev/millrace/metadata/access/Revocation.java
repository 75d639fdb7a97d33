package dev.millrace.metadata.access;

/**
 * A token that is refused before its time.
 *
 * @param tokenId a digest of the token or of its jti, which logs nobody in
 * @param holder the user who gave up their own token, or "" if an administrator revoked it
 * @param expiresMs when the token runs out, after which this need not be remembered
 */
public record Revocation(String tokenId, String holder, long expiresMs) {}
