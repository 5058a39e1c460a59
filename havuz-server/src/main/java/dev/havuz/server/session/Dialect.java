package dev.havuz.server.session;

import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.Sender;
import dev.havuz.server.catalog.Catalog;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.catalog.Scanner;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The settings that decide how the bytes of SQL text are read. */
record Dialect(String clientEncoding, String standardConformingStrings, String serverEncoding) {
  private static final String CLIENT_ENCODING = "client_encoding";
  private static final String STANDARD_CONFORMING_STRINGS = "standard_conforming_strings";
  private static final String UTF8 = "UTF8";

  /** In these, a byte of a longer character can look like a backslash or a letter. */
  private static final Set<String> ASCII_UNSAFE =
      Set.of("SJIS", "SHIFT_JIS_2004", "BIG5", "GBK", "UHC", "GB18030", "JOHAB");

  static Dialect of(Map<String, String> parameters) {
    return new Dialect(
        parameters.getOrDefault(CLIENT_ENCODING, UTF8),
        parameters.getOrDefault(STANDARD_CONFORMING_STRINGS, "on"),
        parameters.getOrDefault("server_encoding", UTF8));
  }

  boolean hasStandardStrings() {
    return standardConformingStrings.equals("on");
  }

  Scan scan(byte[] sql, Catalog catalog) {
    Scan scan = catalog.scan(sql, hasStandardStrings());
    if (clientEncoding.equals(UTF8) && serverEncoding.equals(UTF8)) {
      return scan;
    }
    boolean misread =
        ASCII_UNSAFE.contains(clientEncoding)
            && IntStream.range(0, sql.length).anyMatch(i -> sql[i] < 0);
    if (!misread && !scan.hasNonAsciiName()) {
      return scan;
    }
    // Such a name cannot be looked up, but what the other names lead to still counts.
    return misread || !serverEncoding.equals(UTF8)
        ? Scan.UNKNOWN
        : Scanner.scanStart(sql, hasStandardStrings());
  }

  /** Makes this the dialect until the transaction ends. */
  void setLocally(Sender sender, Reply reply) {
    sender.runAside(
        "SELECT pg_catalog.set_config($1, $2, true), pg_catalog.set_config($3, $4, true)",
        List.of(
            CLIENT_ENCODING,
            clientEncoding,
            STANDARD_CONFORMING_STRINGS,
            standardConformingStrings),
        reply);
  }
}
