package dev.havuz.server.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Keeps the tables of {@code docs/settings.md} equal to {@link Settings}. */
class SettingsReferenceTest {
  private static final String REGENERATE =
      "mvn -q test -Dquick -pl havuz-server -am -Dtest=SettingsReferenceTest -Dregenerate";
  private static final String MARK = "<!-- The rest is generated: " + REGENERATE + " -->\n";

  private static final String TEMPLATE =
      """

      ## `[pgbouncer]`

      A reload applies a change, unless the setting is marked *restart*.

      | Setting | Values | Default | Meaning |
      |---|---|---|---|
      %s
      ## `[databases]`

      | Key | Meaning |
      |---|---|
      %s%s
      ## `[users]`

      | Key | Meaning |
      |---|---|
      %s
      ## `[peers]`

      Each entry has a `peer_id` as its name. A cancel request for that process's client is sent on to it.

      | Key | Meaning |
      |---|---|
      | `host` | A name, an address or a socket directory. |
      | `port` | Without it, 6432. |
      | `pool_size` | How many cancel requests may be on their way there. Without it, `default_pool_size`. |

      ## Settings without effect

      These are accepted, and the log says once that they do nothing.

      | Setting | Why |
      |---|---|
      %s""";

  @Test
  void theReferenceIsCurrent() throws IOException {
    Path file = Path.of(System.getProperty("havuz.root"), "docs", "settings.md");
    String text = Files.readString(file);
    String expected = text.substring(0, text.indexOf("<!--")) + MARK + tables();
    if (Boolean.getBoolean("regenerate")) {
      Files.writeString(file, expected);
    }

    assertThat(Files.readString(file))
        .withFailMessage("docs/settings.md is stale; run: %s", REGENERATE)
        .isEqualTo(expected);
  }

  @Test
  void noKeyHasTwoMeanings() {
    for (Section section : Section.values()) {
      assertThat(Keys.supported(section)).doesNotHaveDuplicates();
    }
  }

  private static String tables() {
    return TEMPLATE.formatted(
        Settings.all().stream()
            .filter(Setting::hasMeaning)
            .map(SettingsReferenceTest::settingRow)
            .collect(joining()),
        Arrays.stream(ConnectionKey.values())
            .map(key -> row(code(key), key.description()))
            .collect(joining()),
        overrideRows(Section.DATABASES),
        overrideRows(Section.USERS),
        Settings.all().stream()
            .filter(setting -> !setting.hasMeaning())
            .map(setting -> row(code(setting), setting.description()))
            .collect(joining()));
  }

  private static String settingRow(Setting<?> setting) {
    String name = code(setting) + (setting.needsRestart() ? " *restart*" : "");
    return row(name, setting.type().label(), defaultOf(setting), setting.description());
  }

  private static String defaultOf(Setting<?> setting) {
    for (Setting.Trait trait : setting.traits()) {
      if (trait instanceof Setting.DefaultNote note) {
        return note.text();
      }
    }
    return setting.defaultText().isEmpty() ? "empty" : code(setting.defaultText());
  }

  private static String overrideRows(Section section) {
    return Settings.all().stream()
        .filter(setting -> !setting.keys(section).isEmpty())
        .map(setting -> row(codes(setting.keys(section)), overrideMeaning(setting)))
        .collect(joining());
  }

  private static String overrideMeaning(Setting<?> setting) {
    boolean inherits = setting.traits().contains(Setting.Flag.ZERO_INHERITS);
    return "Overrides " + code(setting) + (inherits ? ", unless it is 0." : ".");
  }

  private static String row(String... cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }

  private static String codes(List<String> words) {
    return words.stream().map(SettingsReferenceTest::code).collect(joining(", "));
  }

  private static String code(Object word) {
    return "`" + word + "`";
  }
}
