package dev.havuz.server.config;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigFaultsTest {
  private ConfigFiles files;

  @BeforeEach
  void makeDirectory(@TempDir Path dir) {
    files = new ConfigFiles(dir);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          pgbouncer | pool_mod = session               | did you mean pool_mode?
          pgbouncer | frobnicate = 1                   | unknown key frobnicate
          pgbouncer | pool_size = 5                    | here it is called default_pool_size
          pgbouncer | host = db                        | it belongs in [databases]
          pgbouncer | pool_mode = transactoin          | did you mean transaction?
          pgbouncer | pool_mode = fast                 | one of session, transaction, statement
          pgbouncer | listen_port = 6432 ; default     | give a comment its own line
          pgbouncer | listen_addr = * # everywhere     | give a comment its own line
          pgbouncer | listen_port = 70000              | from 0 to 65535
          pgbouncer | max_client_conn = 1,000          | expected a whole number
          pgbouncer | max_client_conn = 99999999999999999999 | expected a whole number
          pgbouncer | server_lifetime = 5min           | with no unit
          pgbouncer | server_lifetime = 0,5            | such as 30 or 0.5
          pgbouncer | server_lifetime = 1e30           | expected seconds
          pgbouncer | unix_socket_mode = 777           | leading zero
          pgbouncer | log_connections = maybe          | expected 0 or 1
          pgbouncer | client_tls_protocols = sslv3     | tlsv1.2
          pgbouncer | listen_port 6432                 | expected name = value
          pgbouncer | auth_file = missing.txt          | starts at the working directory
          pgbouncer | auth_file = $DIR/h.ini ; users   | give a comment its own line
          pgbouncer | unix_socket_dir =                | nothing would listen
          pgbouncer | client_tls_sslmode = require     | needs client_tls_key_file
          pgbouncer | [database]                       | did you mean [databases]?
          pgbouncer | [databases                       | expected a section header
          pgbouncer | %include                         | needs a file name
          pgbouncer | %include $DIR/none.ini           | none.ini: no such file
          pgbouncer | %include $DIR/./h.ini            | includes itself
          databases | pgbouncer = host=a               | admin console
          databases | listen_port = 6432               | move it to [pgbouncer]
          databases | a = hots=b                       | did you mean host?
          databases | a = host=b:5432                  | the port in port=
          databases | a = pool_size=many               | database a: pool_size: expected a whole
          databases | a = host=b ; main                | give a comment its own line
          databases | a = password=hunter2 pool_sise=1 | did you mean pool_size?
          databases | a = password=x hunter2           | in single quotes
          databases | a = password=x hunter2=y         | in single quotes
          databases | a = password='hunter2            | a closing ' is missing
          databases | a = host= password=hunter2       | host has no value
          databases | a = port=1;password=hunter2      | port: expected
          databases | a = host=b,password=hunter2      | host: expected
          databases | a = postgres://u:hunter2@b/c?d=e | expected key=value pairs
          databases | postgres://u:hunter2@b/c?d=e     | expected name = value
          users     | a = min_pool_size=1              | unknown key min_pool_size in [users]
          databases | a = host=b,,c                    | host: expected
          databases | a = load_balance_hosts=random    | one of round-robin, disable
          peers     | first = host=a                   | peer first: expected a whole number
          peers     | 0 = host=a                       | starts at 1
          peers     | 1 = port=1                       | add host=
          peers     | 1 = host=a dbname=b              | unknown key dbname in [peers]
          """)
  void namesFileLineCauseAndRemedy(String section, String line, String expected) {
    assertFault("[" + section + "]\n\n" + line)
        .hasMessageStartingWith(files.dir() + "/h.ini:3: ")
        .hasMessageContaining(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ali hunter2                     | each in double quotes
          "ali"                           | each in double quotes
          "ali" "hunter2                  | a closing " is missing
          "ali" "SCRAM-SHA-256$1:hunter2" | copy it again
          """)
  void namesTheLineOfTheAuthFile(String line, String expected) {
    Path users = files.write("users.txt", "\"ok\" \"ok\"\n" + line);

    assertFault("[pgbouncer]\nauth_file = " + users)
        .hasMessageStartingWith(users + ":2: ")
        .hasMessageContaining(expected);
  }

  @Test
  void pointsOutANoBreakSpace() {
    assertFault("[databases]\na = host=b\u00A0port=1").hasMessageContaining("no-break space");
  }

  @Test
  void namesTheIncludedFile() {
    Path inner = files.write("inner.ini", "verbose = loud");

    assertFault("[pgbouncer]\n%include " + inner).hasMessageStartingWith(inner + ":1: verbose");
  }

  @Test
  void boundsTheDepthOfIncludes() {
    for (int i = 0; i < 12; i++) {
      files.write(i + ".ini", "%include $DIR/" + (i + 1) + ".ini");
    }

    assertFault("%include $DIR/0.ini").hasMessageContaining("nested more than 10 deep");
  }

  @Test
  void anEntryNeedsASectionAndADatabaseNeedsAHost() {
    assertFault("verbose = 1").hasMessageContaining(":1: this line is in no section");
    assertFault("[databases]\na =\n[pgbouncer]\nlisten_addr = *\nunix_socket_dir =")
        .hasMessageContaining(":2: no host");
  }

  @Test
  void aMissingFileIsNamed() {
    Path file = files.dir().resolve("none.ini");

    assertThatThrownBy(() -> Config.load(file))
        .hasMessageStartingWith("cannot read " + file + ": no such file");
  }

  private AbstractThrowableAssert<?, ?> assertFault(String ini) {
    return assertThatThrownBy(() -> files.load(ini))
        .isInstanceOf(ConfigException.class)
        .hasMessageNotContaining("hunter2");
  }
}
