package dev.havuz.server.cli;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Folders;
import dev.havuz.server.observe.Logs;
import dev.havuz.server.tls.ClientTls;
import dev.havuz.server.tls.ServerTls;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code havuz check}. */
@Command(
    name = "havuz check",
    customSynopsis = "havuz check CONFIG_FILE|URL|--env",
    description = {
      "",
      "Reads a configuration and the files that it names, as a start would. It opens no socket.",
      ""
    },
    mixinStandardHelpOptions = true)
final class CheckCommand implements Callable<Integer> {
  @Mixin private ConfigSource source = new ConfigSource();

  @Override
  public Integer call() {
    Logs logs = new Logs(true);
    try (logs) {
      Config config = source.load();
      ClientTls.from(config);
      ServerTls.from(config);
      Stream.concat(config.warnings().stream(), Folders.missing(config).stream())
          .forEach(warning -> System.out.println("warning: " + warning));
      System.out.println("The configuration is valid.");
      return 0;
    } catch (ConfigException e) {
      System.err.println("havuz: " + e.getMessage());
      return 1;
    }
  }
}
