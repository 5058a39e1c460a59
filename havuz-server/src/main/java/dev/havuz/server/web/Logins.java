package dev.havuz.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.havuz.server.client.PasswordCheck;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Base64;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** HTTP's Basic login, for the users of the console. Thread-safe. */
final class Logins {
  private static final Logger LOG = LoggerFactory.getLogger(Logins.class);
  private static final String SCHEME = "Basic ";

  /** A reload makes a new {@link Config}, and so ends what the old one allowed. */
  private record Login(String authorization, InetAddress address, Config config) {}

  private final Sources sources;

  /** The dashboard asks every second, which a directory should not have to hear of. */
  private final Cache<Login, Boolean> admitted =
      Caffeine.newBuilder()
          .maximumSize(64)
          .expireAfterWrite(Duration.ofSeconds(30))
          .executor(Runnable::run)
          .build();

  Logins(Sources sources) {
    this.sources = sources;
  }

  /** Blocks. */
  boolean admit(String authorization, InetAddress address) {
    Config config = sources.control().config();
    Login login = new Login(authorization, address, config);
    if (admitted.getIfPresent(login) != null) {
      return true;
    }
    String pair = decode(authorization);
    int colon = pair.indexOf(':');
    if (colon < 0) {
      return false;
    }
    String user = pair.substring(0, colon);
    // The password first, so that the time taken does not tell who is listed.
    if (PasswordCheck.passes(sources.clients(), address, user, pair.substring(colon + 1))
        && (config.get(Settings.STATS_USERS).contains(user)
            || config.get(Settings.ADMIN_USERS).contains(user))) {
      admitted.put(login, true);
      return true;
    }
    if (config.get(Settings.LOG_POOLER_ERRORS)) {
      LOG.warn("HTTP login failed: user={} addr={}", user, address.getHostAddress());
    }
    return false;
  }

  private static String decode(String authorization) {
    try {
      return authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
          ? new String(
              Base64.getDecoder().decode(authorization.substring(SCHEME.length()).strip()), UTF_8)
          : "";
    } catch (IllegalArgumentException notBase64) {
      return "";
    }
  }
}
