package dev.havuz.server.config;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One place to connect to.
 *
 * @param name a host name, an address, an absolute socket directory, or {@code @} and the name of
 *     an abstract one
 */
public record Host(String name, int port) {
  private static final Pattern FORM = Pattern.compile("[/@].*|[\\p{L}\\d_.:%-]+");
  private static final ValueType<Integer> PORT = ValueTypes.integer(1, 65535);

  public boolean isUnixSocket() {
    return name.startsWith("/") || isAbstract(name);
  }

  /** The socket file, if {@link #isUnixSocket}. */
  public String socketPath() {
    return name + "/.s.PGSQL." + port;
  }

  /** Whether a socket directory is in Linux's abstract namespace. */
  public static boolean isAbstract(String directory) {
    return directory.startsWith("@");
  }

  @Override
  public String toString() {
    return isUnixSocket()
        ? "unix:" + port
        : (name.contains(":") ? "[" + name + "]" : name) + ":" + port;
  }

  static String checkName(String name) throws InvalidValue {
    boolean withPort = !name.startsWith("/") && name.chars().filter(c -> c == ':').count() == 1;
    if (!FORM.matcher(name).matches() || withPort) {
      throw new InvalidValue(
          "host: expected a name, an address or an absolute socket directory, with the port in port=");
    }
    return name;
  }

  static int parsePort(@Nullable String text, int defaultPort) throws InvalidValue {
    try {
      return text == null ? defaultPort : PORT.parse(text).value();
    } catch (InvalidValue e) {
      throw e.in("port");
    }
  }
}
