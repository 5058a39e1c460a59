package dev.havuz.server.admin;

import dev.havuz.server.fuzz.FuzzTarget;
import java.util.List;

/** The console's commands. */
public final class CommandFuzz implements FuzzTarget {
  @Override
  public List<String> seeds() {
    return List.of(
        "SHOW POOLS; pause \"my db\"",
        "SET pool_mode='session' -- now",
        "KILL a-b.c; /* x */ SET a=E'\\x41'");
  }

  @Override
  public void test(byte[] input) {
    try {
      for (Command command : Command.parse(input)) {
        FuzzTarget.check(!command.text().isEmpty(), "a command has a text");
        command.keyword();
      }
    } catch (CommandError refused) {
      // The client is told.
    }
  }
}
