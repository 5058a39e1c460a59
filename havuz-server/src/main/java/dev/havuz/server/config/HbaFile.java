package dev.havuz.server.config;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.auth.AuthMethod;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file in the form of {@code pg_hba.conf}. Any line that cannot be honoured is a fault: to
 * skip one that rejects would let a later one admit.
 */
final class HbaFile {
  private static final int MAX_INCLUDE_DEPTH = 10;
  private static final List<AuthMethod> METHODS =
      Stream.of(AuthMethod.values()).filter(method -> method != AuthMethod.ANY).toList();

  /** An address from the range that is kept for documentation. Nothing connects to it. */
  private static final InetAddress ELSEWHERE =
      requireNonNull(NetUtil.createInetAddressFromIpAddressString("192.0.2.1"));

  /**
   * A line: whom it is for, and what they must do.
   *
   * @param example a login without TLS that has the line's names and address
   */
  record Entry(
      Predicate<LoginAttempt> applies, AuthRule rule, String origin, LoginAttempt example) {
    static Entry forAll(AuthRule rule) {
      return new Entry(
          attempt -> true, rule, "auth_type", new LoginAttempt(ELSEWHERE, false, false, "", ""));
    }
  }

  private HbaFile() {}

  static List<Entry> read(Path file, AuthRules rules) throws InvalidValue, ConfigException {
    List<Entry> entries = new ArrayList<>();
    for (Line line : Word.lines(file)) {
      try {
        entries.add(entry(line, file, rules));
      } catch (InvalidValue e) {
        throw line.error(e.problem());
      }
    }
    return entries;
  }

  private static Entry entry(Line line, Path file, AuthRules rules)
      throws InvalidValue, ConfigException {
    Deque<List<Word>> fields = new ArrayDeque<>(Word.fields(line.text()));
    String type = word(fields, "connection type");
    Predicate<LoginAttempt> ofType = type(type);
    List<Word> databases = names(next(fields, "database"), file, 0);
    List<Word> users = names(next(fields, "user"), file, 0);
    Predicate<LoginAttempt> ofDatabase = databases(databases);
    Predicate<LoginAttempt> ofUser = users(users);
    boolean local = type.equals("local");
    Network network = local ? null : network(fields);
    // One lambda, which the compiler can inline, since a login may pass over thousands of lines.
    Predicate<LoginAttempt> applies =
        attempt ->
            ofDatabase.test(attempt)
                && ofUser.test(attempt)
                && ofType.test(attempt)
                && (network == null || network.contains(requireNonNull(attempt.address())));
    AuthMethod method = method(word(fields, "method"));
    if (method == AuthMethod.PEER && !local) {
      throw new InvalidValue("peer works only on a local line");
    }
    String user = anyOf(without(users, "all"), "");
    LoginAttempt example =
        new LoginAttempt(
            local ? null : network == null ? ELSEWHERE : network.member(),
            false,
            databases.size() == 1 && has(databases, "replication"),
            anyOf(without(databases, "all", "sameuser", "replication"), user),
            user);
    return new Entry(
        applies, rules.of(method, Word.options(List.copyOf(fields))), line.origin(), example);
  }

  private static String anyOf(Set<String> names, String otherwise) {
    return names.stream().sorted().findFirst().orElse(otherwise);
  }

  private static Predicate<LoginAttempt> type(String type) throws InvalidValue {
    return switch (type) {
      case "local" -> attempt -> attempt.address() == null;
      case "host", "hostnogssenc" -> attempt -> attempt.address() != null;
      case "hostssl" -> attempt -> attempt.address() != null && attempt.encrypted();
      case "hostnossl" -> attempt -> attempt.address() != null && !attempt.encrypted();
      default -> throw new InvalidValue("expected local, host, hostssl or hostnossl at the start");
    };
  }

  private static Predicate<LoginAttempt> databases(List<Word> words) {
    boolean all = has(words, "all");
    boolean sameUser = has(words, "sameuser");
    boolean replication = has(words, "replication");
    Set<String> names = without(words, "all", "sameuser", "replication");
    return attempt ->
        attempt.physical()
            ? replication
            : all
                || names.contains(attempt.database())
                || (sameUser && attempt.database().equals(attempt.user()));
  }

  private static Predicate<LoginAttempt> users(List<Word> words) {
    boolean all = has(words, "all");
    Set<String> names = without(words, "all");
    return attempt -> all || names.contains(attempt.user());
  }

  /** Null stands for every address. */
  private static @Nullable Network network(Deque<List<Word>> fields) throws InvalidValue {
    String text = word(fields, "address");
    if (text.equals("all")) {
      return null;
    }
    return text.contains("/") ? Network.parse(text) : Network.parse(text, word(fields, "mask"));
  }

  private static AuthMethod method(String word) throws InvalidValue {
    for (AuthMethod method : METHODS) {
      if (method.toString().equals(word)) {
        return method;
      }
    }
    throw new InvalidValue("unsupported method " + word + "; expected one of " + METHODS);
  }

  /** Replaces each {@code @file} by the names in it. Its path starts at the file that names it. */
  private static List<Word> names(List<Word> words, Path file, int depth)
      throws InvalidValue, ConfigException {
    List<Word> names = new ArrayList<>();
    for (Word word : words) {
      if (word.quoted() || !word.text().startsWith("@")) {
        names.add(word.requireName());
        continue;
      }
      if (depth == MAX_INCLUDE_DEPTH) {
        throw new InvalidValue(word.text() + " includes itself");
      }
      Path included = file.resolveSibling(word.text().substring(1));
      for (Line line : Word.lines(included)) {
        for (List<Word> field : Word.fields(line.text())) {
          names.addAll(names(field, included, depth + 1));
        }
      }
    }
    return names;
  }

  private static boolean has(List<Word> words, String keyword) {
    return words.stream().anyMatch(word -> word.is(keyword));
  }

  private static Set<String> without(List<Word> words, String... keywords) {
    return words.stream()
        .filter(word -> Stream.of(keywords).noneMatch(word::is))
        .map(Word::text)
        .collect(Collectors.toSet());
  }

  private static String word(Deque<List<Word>> fields, String what) throws InvalidValue {
    return Word.only(next(fields, what), what).text();
  }

  private static List<Word> next(Deque<List<Word>> fields, String what) throws InvalidValue {
    if (fields.isEmpty()) {
      throw new InvalidValue("the line ends before its " + what);
    }
    return fields.remove();
  }
}
