package dev.havuz.server.session;

import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.Sender;
import dev.havuz.server.catalog.Classifier;
import dev.havuz.server.catalog.Verdict;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The two settings that decide how the bytes of SQL text are read. */
record Dialect(String clientEncoding, String standardConformingStrings) {
  static final String CLIENT_ENCODING = "client_encoding";
  static final String STANDARD_CONFORMING_STRINGS = "standard_conforming_strings";

  /** In these, a byte of a longer character can look like a backslash or a letter. */
  private static final Set<String> ASCII_UNSAFE =
      Set.of("SJIS", "SHIFT_JIS_2004", "BIG5", "GBK", "UHC", "GB18030", "JOHAB");

  static Dialect of(Map<String, String> parameters) {
    return new Dialect(
        parameters.getOrDefault(CLIENT_ENCODING, "UTF8"),
        parameters.getOrDefault(STANDARD_CONFORMING_STRINGS, "on"));
  }

  Verdict classify(byte[] sql) {
    if (ASCII_UNSAFE.contains(clientEncoding)
        && IntStream.range(0, sql.length).anyMatch(i -> sql[i] < 0)) {
      return Verdict.UNKNOWN;
    }
    return Classifier.classify(sql, standardConformingStrings.equals("on"));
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
