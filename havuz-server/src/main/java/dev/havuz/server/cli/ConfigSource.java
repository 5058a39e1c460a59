package dev.havuz.server.cli;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Where a command's configuration comes from: a file, a URL or the environment. */
final class ConfigSource {
  /** Also JDBC's and libpq's other form, which as a missing file would be repeated in full. */
  private static final Pattern URL =
      Pattern.compile("(?is)[a-z][a-z0-9+.:-]*://|(.*\\s)?password\\s*=");

  private static final String ENV = "--env";

  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec command;

  @Parameters(paramLabel = "CONFIG_FILE", arity = "0..1", hidden = true)
  private String argument = "";

  @Option(
      names = ENV,
      description = "Take the URL from DATABASE_URL, and settings from POOL_MODE and the like.")
  private boolean environment;

  /** Takes a word that is a whole command line, if it names a source and nothing else. */
  boolean take(String word) {
    environment = word.equals(ENV);
    argument = word.startsWith("-") ? "" : word;
    return environment || !argument.isEmpty();
  }

  boolean isUrl() {
    return URL.matcher(argument).lookingAt();
  }

  Config load() throws ConfigException {
    requireOne();
    if (environment) {
      return Config.fromEnvironment(System.getenv());
    }
    return isUrl() ? Config.fromUrl(argument) : Config.load(Path.of(argument));
  }

  Config loadUrl(int listenPort) throws ConfigException {
    requireOne();
    return Config.fromUrl(argument, listenPort);
  }

  private void requireOne() {
    if (environment != argument.isEmpty()) {
      throw new ParameterException(
          requireNonNull(command).commandLine(), "Give one of CONFIG_FILE, a URL and --env");
    }
  }
}
