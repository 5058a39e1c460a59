package dev.havuz.server.fuzz;

import dev.havuz.server.admin.CommandFuzz;
import dev.havuz.server.auth.ScramFuzz;
import dev.havuz.server.backend.ServerMessagesFuzz;
import dev.havuz.server.catalog.ScannerFuzz;
import dev.havuz.server.client.ClientMessagesFuzz;
import dev.havuz.server.config.ConfigFuzz;
import dev.havuz.server.session.LexerFuzz;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** What Jazzer calls. The first byte of an input picks one of the targets of this run. */
public final class Fuzzer {
  /** All parsers. */
  enum Parser {
    CLIENT(new ClientMessagesFuzz()),
    SERVER(new ServerMessagesFuzz()),
    SCRAM(new ScramFuzz()),
    LEXER(new LexerFuzz()),
    SCANNER(new ScannerFuzz()),
    CONSOLE(new CommandFuzz()),
    INI(ConfigFuzz.INI),
    HBA(ConfigFuzz.HBA),
    USERS(ConfigFuzz.USERS),
    URL(ConfigFuzz.URL);

    @SuppressWarnings("ImmutableEnumChecker") // No input leaves anything in a target.
    final FuzzTarget target;

    Parser(FuzzTarget target) {
      this.target = target;
    }
  }

  private static List<Parser> chosen;

  private Fuzzer() {}

  public static void fuzzerInitialize(String[] names) {
    chosen = Stream.of(names).map(Parser::valueOf).toList();
  }

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    if (input.length > 0) {
      Parser parser = chosen.get(Math.floorMod(input[0], chosen.size()));
      parser.target.test(Arrays.copyOfRange(input, 1, input.length));
    }
  }
}
