package dev.havuz.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The example of row-level security in the manual does what its comments say. */
class DocumentedExampleTest {
  private static final Pattern SQL_BLOCK =
      Pattern.compile("(?s)## Row-level security\\s+```sql\n(.*?)```");
  private static final Pattern STATEMENT = Pattern.compile("(?m)^([A-Z].*);(?: -- (\\w+))?$");

  @Test
  void givesEachTenantItsOwnRows() throws IOException {
    Matcher block = SQL_BLOCK.matcher(Files.readString(Path.of("../docs/transaction-mode.md")));
    assertThat(block.find()).isTrue();
    Script script = Script.script();
    Matcher statement = STATEMENT.matcher(block.group(1));
    int promises = 0;
    while (statement.find()) {
      script.query(statement.group(1));
      if (statement.group(2) != null) {
        script.returns(statement.group(2));
        promises++;
      }
    }
    assertThat(promises).isEqualTo(2);
    script.as("without a tenant").query("SELECT body FROM notes").returns().verify();
  }
}
