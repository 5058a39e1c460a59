package dev.havuz.server.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.havuz.server.fuzz.FuzzTarget;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The configuration, whose files are written into the working directory. */
public enum ConfigFuzz implements FuzzTarget {
  INI {
    @Override
    public List<String> seeds() {
      return List.of(
          """
          [databases]
          "a b" = host=x,::1 port=5 user=u password='p''q' pool_size=0x10
          * = host=x
          [users]
          u = pool_mode=session
          [peers]
          1 = host=y
          [pgbouncer]
          peer_id = 2
          server_lifetime = 1.5e1
          server_tls_protocols = !tlsv1.2
          unix_socket_mode = 0770
          """,
          "[pgbouncer]\nauth_type = ldap\nauth_ldap_options = ldapserver=x ldapprefix=\"cn=\"\n%include other\n",
          "[pgbouncer]\nlisten_addr = *\nadmin_users = a, b\nmax_server_connections = auto\n");
    }

    @Override
    Config load(byte[] input) throws IOException, ConfigException {
      return Config.load(write("h.ini", input));
    }
  },
  HBA {
    @Override
    public List<String> seeds() {
      return List.of(
          """
          local sameuser,"all" @ident peer map=m
          hostssl all u 10.0.0.0/8 cert # c
          host replication all ::1 ffff:: scram-sha-256 clientcert=verify-ca
          """,
          "host all all all ldap ldapserver=x ldapbasedn=\"dc=a\" ldapsearchfilter=\"(uid=$username)\"\n",
          "local all all peer map=m\fm \"some one\" all\nm root u\n");
    }

    /** What follows a form feed is the ident file. */
    @Override
    Config load(byte[] input) throws IOException, ConfigException {
      String[] files = (new String(input, ISO_8859_1) + "\fm a b").split("\f", -1);
      write("hba", files[0].getBytes(ISO_8859_1));
      write("ident", files[1].getBytes(ISO_8859_1));
      return withSettings("auth_type = hba\nauth_hba_file = hba\nauth_ident_file = ident\n");
    }
  },
  USERS {
    @Override
    public List<String> seeds() {
      String key = "WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=";
      return List.of(
          "\"a\"\"b\" \"p\" rest\n\"m\" \"md520c46e3762c864548e296b33c3406aa9\"\n"
              + "\"s\" \"SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$"
              + key
              + ":"
              + key
              + "\"\n");
    }

    @Override
    Config load(byte[] input) throws IOException, ConfigException {
      write("users", input);
      return withSettings("auth_file = users\n");
    }
  },
  URL {
    @Override
    public List<String> seeds() {
      return List.of(
          "postgres://u:p%40@[::1]:5433/d?sslmode=require&application_name=a",
          "postgresql://u@a,b/d");
    }

    @Override
    Config load(byte[] input) throws ConfigException {
      return Config.fromUrl(new String(input, UTF_8));
    }
  };

  /** Any slash but that of a network's prefix, so that no input names a file elsewhere. */
  private static final Pattern PATH = Pattern.compile("(?<![\\d:])/|/(?!\\d{1,3}\\s)");

  abstract Config load(byte[] input) throws IOException, ConfigException;

  @Override
  public void test(byte[] input) throws IOException {
    try {
      Config config = load(input);
      config.rows();
      config.database("any");
      config
          .access()
          .ruleFor(new LoginAttempt(InetAddress.getLoopbackAddress(), true, false, "d", "u"));
      config.access().ruleFor(new LoginAttempt(null, false, true, "d", "u"));
    } catch (ConfigException refused) {
      FuzzTarget.check(!refused.getMessage().isBlank(), "a fault is named");
    }
  }

  private static Config withSettings(String settings) throws IOException, ConfigException {
    return Config.load(write("h.ini", ("[pgbouncer]\n" + settings).getBytes(UTF_8)));
  }

  private static Path write(String name, byte[] content) throws IOException {
    String confined = PATH.matcher(new String(content, ISO_8859_1)).replaceAll("_");
    return Files.writeString(Path.of(name), confined, ISO_8859_1);
  }
}
