package dev.havuz.server.config;

import dev.havuz.pgwire.Wire;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.InetSocketAddress;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The kinds of value that settings have. */
final class ValueTypes {
  private static final Pattern INTEGER = Pattern.compile("[-+]?(0[xX]\\p{XDigit}+|\\d+)");
  private static final Pattern DECIMAL =
      Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d\\d?)?");
  private static final Pattern ADDRESS = Pattern.compile("\\*|[\\p{L}\\d_.:%-]+");

  /** About 31 years: a deadline in nanoseconds stays far from overflow. */
  private static final BigDecimal MAX_SECONDS = BigDecimal.valueOf(1_000_000_000);

  static final ValueType<Integer> COUNT = integer(0, Integer.MAX_VALUE);

  static final ValueType<Optional<Integer>> COUNT_OR_AUTO =
      ValueType.canonical(
          "number or auto",
          ValueTypes::countOrAuto,
          count -> count.map(String::valueOf).orElse("auto"));
  static final ValueType<Boolean> FLAG =
      ValueType.canonical("0 or 1", ValueTypes::flag, on -> on ? "1" : "0");

  static final ValueType<Duration> SECONDS =
      ValueType.canonical("seconds", ValueTypes::seconds, ValueTypes::formatSeconds);

  static final ValueType<Integer> FILE_MODE =
      ValueType.canonical("octal mode", ValueTypes::fileMode, String::valueOf);

  static final ValueType<String> SQL = ValueType.verbatim("SQL", text -> text);
  static final ValueType<Optional<String>> CHECK_QUERY =
      ValueType.verbatim("SQL", ValueTypes::checkQuery);
  static final ValueType<Optional<Path>> PATH = ValueType.verbatim("path", ValueTypes::path);
  static final ValueType<String> TEXT = ValueType.verbatim("text", text -> text);
  static final ValueType<Optional<String>> OPTIONAL_TEXT =
      ValueType.verbatim("text", text -> text.isEmpty() ? Optional.empty() : Optional.of(text));
  static final ValueType<List<String>> NAMES = ValueType.verbatim("list", Text::items);
  static final ValueType<List<String>> FOLDED_NAMES =
      ValueType.verbatim("list", text -> Text.items(Wire.lowerAscii(text)));
  static final ValueType<List<String>> ADDRESSES =
      ValueType.verbatim("list", ValueTypes::addresses);
  static final ValueType<List<Network>> NETWORKS = ValueType.verbatim("list", Network::parseAll);
  static final ValueType<String> LDAP_OPTIONS =
      ValueType.canonical(
          "text",
          text -> text,
          text -> text.replaceAll("(ldapbindpasswd\"?=)(\"[^\"]*\"|\\S)*", "$1********"));
  static final ValueType<List<String>> TLS_PROTOCOLS =
      ValueType.verbatim("list", ValueTypes::tlsProtocols);

  static final ValueType<Optional<InetSocketAddress>> ENDPOINT =
      ValueType.verbatim("host:port", ValueTypes::endpoint);

  private ValueTypes() {}

  static ValueType<Integer> integer(int min, int max) {
    return ValueType.canonical("number", text -> integer(text, min, max), String::valueOf);
  }

  /** As in PgBouncer, a leading 0 means octal and a leading 0x means hex. */
  private static int integer(String text, int min, int max) throws InvalidValue {
    String expected = "expected a whole number from " + min + " to " + max;
    try {
      long value = INTEGER.matcher(text).matches() ? Long.decode(text) : Long.MIN_VALUE;
      if (value < min || value > max) {
        throw new InvalidValue(expected);
      }
      return (int) value;
    } catch (NumberFormatException e) {
      throw new InvalidValue(expected);
    }
  }

  /** Constants by their {@code toString}, in any case. */
  static <E extends Enum<E>> ValueType<E> choice(Class<E> type) {
    E[] constants = type.getEnumConstants();
    List<String> words = Arrays.stream(constants).map(E::toString).toList();
    String all = String.join(", ", words);
    ValueType.Parser<E> parser =
        text -> {
          String word = Wire.lowerAscii(text);
          if (words.contains(word)) {
            return constants[words.indexOf(word)];
          }
          throw new InvalidValue(
              "expected one of " + all + Suggestion.nearest(word, words).orElse(""));
        };
    return ValueType.canonical(all, parser, E::toString);
  }

  private static Optional<Integer> countOrAuto(String text) throws InvalidValue {
    try {
      return Wire.lowerAscii(text).equals("auto")
          ? Optional.empty()
          : Optional.of(integer(text, 0, Integer.MAX_VALUE));
    } catch (InvalidValue e) {
      throw new InvalidValue("expected auto, or a whole number from 0 to " + Integer.MAX_VALUE);
    }
  }

  private static Optional<InetSocketAddress> endpoint(String text) throws InvalidValue {
    if (text.isEmpty()) {
      return Optional.empty();
    }
    Matcher parts = Pattern.compile("(\\*|[\\w.-]+|\\[[\\p{XDigit}:.]+]):(\\d{1,5})").matcher(text);
    if (!parts.matches()) {
      throw new InvalidValue(
          "expected a host and a port, such as 127.0.0.1:9127, [::1]:9127 or *:9127");
    }
    return Optional.of(
        InetSocketAddress.createUnresolved(parts.group(1), integer(parts.group(2), 0, 65535)));
  }

  private static Optional<String> checkQuery(String text) {
    return text.isEmpty() ? Optional.empty() : Optional.of(text.equals("<empty>") ? "" : text);
  }

  private static boolean flag(String text) throws InvalidValue {
    return switch (Wire.lowerAscii(text)) {
      case "1", "on", "true", "yes" -> true;
      case "0", "off", "false", "no" -> false;
      default -> throw new InvalidValue("expected 0 or 1");
    };
  }

  private static Duration seconds(String text) throws InvalidValue {
    if (!DECIMAL.matcher(text).matches() || new BigDecimal(text).compareTo(MAX_SECONDS) > 0) {
      throw new InvalidValue(
          "expected seconds from 0 to " + MAX_SECONDS + " with no unit, such as 30 or 0.5");
    }
    // Rounds up, since a tiny time must not become the 0 that turns a timeout off.
    return Duration.ofNanos(
        new BigDecimal(text).movePointRight(9).setScale(0, RoundingMode.UP).longValue());
  }

  private static String formatSeconds(Duration time) {
    return BigDecimal.valueOf(time.toNanos(), 9).stripTrailingZeros().toPlainString();
  }

  private static int fileMode(String text) throws InvalidValue {
    try {
      return integer(text, 0, 0b111_111_111);
    } catch (InvalidValue e) {
      throw new InvalidValue("expected an octal mode with its leading zero, such as 0770");
    }
  }

  /** A relative path starts at the working directory, as in PgBouncer. */
  private static Optional<Path> path(String text) throws InvalidValue {
    try {
      return text.isEmpty() ? Optional.empty() : Optional.of(Path.of(text));
    } catch (InvalidPathException e) {
      throw new InvalidValue("not a usable path; one outside ASCII needs a UTF-8 locale");
    }
  }

  private static List<String> addresses(String text) throws InvalidValue {
    List<String> addresses = Text.items(text);
    if (!addresses.stream().allMatch(ADDRESS.asMatchPredicate())) {
      throw new InvalidValue("expected * or addresses, separated by commas and without quotes");
    }
    return addresses;
  }

  /** Gives the names that {@code SSLEngine} uses. */
  private static List<String> tlsProtocols(String text) throws InvalidValue {
    List<String> words = Text.items(Wire.lowerAscii(text).replace(':', ','));
    if (words.isEmpty()) {
      return tlsProtocol("secure");
    }
    Set<String> versions =
        new TreeSet<>(words.get(0).startsWith("!") ? tlsProtocol("all") : List.of());
    for (String word : words) {
      if (word.startsWith("!")) {
        versions.removeAll(tlsProtocol(word.substring(1)));
      } else {
        versions.addAll(tlsProtocol(word));
      }
    }
    if (versions.isEmpty()) {
      throw new InvalidValue("this leaves no protocol");
    }
    return List.copyOf(versions);
  }

  private static List<String> tlsProtocol(String word) throws InvalidValue {
    return switch (word) {
      case "all", "legacy", "tlsv1" -> List.of("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3");
      case "secure", "default" -> List.of("TLSv1.2", "TLSv1.3");

      case "tlsv1.0" -> List.of("TLSv1");
      case "tlsv1.1", "tlsv1.2", "tlsv1.3" -> List.of(word.replace("tls", "TLS"));
      default ->
          throw new InvalidValue(
              "expected secure, all, or a list of tlsv1.0, tlsv1.1, tlsv1.2 and tlsv1.3");
    };
  }
}
