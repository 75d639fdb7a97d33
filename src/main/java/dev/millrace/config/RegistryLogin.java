package dev.millrace.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.util.Base64;
import java.util.Optional;

/** The schema registry at {@code schemas.url}, and the Authorization header that it is sent. */
public record RegistryLogin(URI url, Optional<Secret> authorization) {
  /** Empty if the built-in registry is used. It may read a file. */
  public static Optional<RegistryLogin> of(Config config) {
    Optional<URI> url = config.get(Settings.SCHEMAS_URL);
    Optional<String> user = config.get(Settings.SCHEMAS_USER);
    Optional<Secret> password =
        new SecretSetting(Settings.SCHEMAS_PASSWORD, Settings.SCHEMAS_PASSWORD_FILE)
            .readFrom(config);
    if (user.isPresent() != password.isPresent() || (user.isPresent() && url.isEmpty())) {
      throw config.invalid(
          (user.isPresent() ? Settings.SCHEMAS_USER : Settings.SCHEMAS_URL).key(),
          "a login takes schemas.url, schemas.user and a password together");
    }
    Optional<Secret> header =
        user.flatMap(name -> password.map(secret -> name + ":" + secret.reveal()))
            .map(
                login ->
                    new Secret(
                        "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8))));
    return url.map(it -> new RegistryLogin(it, header));
  }
}
