package dev.havuz.server.config;

import dev.havuz.server.auth.AuthMethod;
import dev.havuz.server.auth.Directory;
import dev.havuz.server.directory.Ldap;
import dev.havuz.server.directory.Pam;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes rules from methods and their options, and loads what those need. */
final class AuthRules {
  private final Draft draft;
  private final Map<String, IdentMap> maps;

  AuthRules(Draft draft, Map<String, IdentMap> maps) {
    this.draft = draft;
    this.maps = maps;
  }

  /** Refuses an option that it would not honour. */
  AuthRule of(AuthMethod method, Map<String, String> given) throws InvalidValue {
    Map<String, String> options = new LinkedHashMap<>(given);
    AuthRule.Certificate certificate = certificate(options.remove("clientcert"));
    boolean mapped = method == AuthMethod.CERT || method == AuthMethod.PEER;
    IdentMap map = mapped ? map(options.remove("map")) : null;
    if (method != AuthMethod.LDAP && !options.isEmpty()) {
      throw new InvalidValue(method + " takes no option " + options.keySet().iterator().next());
    }
    return new AuthRule(
        method,
        method == AuthMethod.CERT ? AuthRule.Certificate.NAMED : certificate,
        map,
        directory(method, options));
  }

  private static AuthRule.Certificate certificate(@Nullable String option) throws InvalidValue {
    if (option == null) {
      return AuthRule.Certificate.NOTHING;
    }
    return switch (option) {
      case "verify-ca" -> AuthRule.Certificate.TRUSTED;
      case "verify-full" -> AuthRule.Certificate.NAMED;
      default -> throw new InvalidValue("clientcert must be verify-ca or verify-full");
    };
  }

  private @Nullable IdentMap map(@Nullable String name) throws InvalidValue {
    if (name == null) {
      return null;
    }
    if (!maps.containsKey(name)) {
      throw new InvalidValue("auth_ident_file has no map " + name);
    }
    return maps.get(name);
  }

  private @Nullable Directory directory(AuthMethod method, Map<String, String> options)
      throws InvalidValue {
    try {
      return switch (method) {
        case LDAP -> new Ldap(options);
        case PAM -> pam();
        default -> null;
      };
    } catch (IllegalArgumentException e) {
      throw new InvalidValue(String.valueOf(e.getMessage()));
    }
  }

  private Directory pam() throws InvalidValue {
    Path directory = draft.global.get(Settings.AUTH_PAM_DIR).orElse(null);
    if (directory != null && !Files.isReadable(directory.resolve(Pam.SERVICE))) {
      throw new InvalidValue("auth_pam_dir has no readable file named " + Pam.SERVICE);
    }
    return new Pam(directory);
  }
}
