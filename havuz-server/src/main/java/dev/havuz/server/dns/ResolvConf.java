package dev.havuz.server.dns;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What {@code resolv.conf} says. Netty reads all of that only from the system's own file.
 *
 * @param timeout for one query to one server
 */
record ResolvConf(
    List<InetSocketAddress> servers, List<String> search, int ndots, Duration timeout) {
  static final Path SYSTEM = Path.of("/etc/resolv.conf");

  private static final int DNS_PORT = 53;
  private static final Pattern OPTION = Pattern.compile("(ndots|timeout):(\\d{1,2})");

  /** A port is written as c-ares takes it: {@code 10.0.0.1:5353} or {@code [::1]:5353}. */
  private static final Pattern WITH_PORT = Pattern.compile("(\\[.+]|[^:]+):(\\d{1,5})");

  /** Skips what it does not understand, and has the defaults of the C library. Blocks. */
  static ResolvConf read(Path file) throws IOException {
    List<InetSocketAddress> servers = new ArrayList<>();
    List<String> search = List.of();
    Map<String, Integer> options = new HashMap<>(Map.of("ndots", 1, "timeout", 5));
    boolean absent = file.equals(SYSTEM) && Files.notExists(file);
    for (String line : absent ? List.<String>of() : Files.readAllLines(file, ISO_8859_1)) {
      List<String> words = List.of(line.replaceFirst("[#;].*", "").strip().split("\\s+"));
      List<String> values = words.subList(1, words.size());
      switch (words.get(0)) {
        case "nameserver" -> values.forEach(value -> server(value).ifPresent(servers::add));
        case "search", "domain" ->
            search = values.stream().filter(name -> !name.equals(".")).toList();
        case "options" ->
            values.stream()
                .map(OPTION::matcher)
                .filter(Matcher::matches)
                .forEach(option -> options.put(option.group(1), Integer.valueOf(option.group(2))));
        default -> {}
      }
    }
    if (servers.isEmpty()) {
      servers.add(new InetSocketAddress(InetAddress.getLoopbackAddress(), DNS_PORT));
    }
    return new ResolvConf(
        servers,
        search,
        requireNonNull(options.get("ndots")),
        Duration.ofSeconds(Math.max(1, requireNonNull(options.get("timeout")))));
  }

  private static Optional<InetSocketAddress> server(String text) {
    Matcher parts = WITH_PORT.matcher(text);
    boolean withPort = parts.matches();
    int port = withPort ? Integer.parseInt(parts.group(2)) : DNS_PORT;
    return Optional.ofNullable(
            NetUtil.createInetAddressFromIpAddressString(withPort ? parts.group(1) : text))
        .filter(address -> port <= 0xFFFF)
        .map(address -> new InetSocketAddress(address, port));
  }
}
