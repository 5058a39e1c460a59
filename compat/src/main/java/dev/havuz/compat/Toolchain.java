package dev.havuz.compat;

import dev.havuz.testkit.Command;
import dev.havuz.testkit.process.Checkout;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * How the applications of one folder in {@code compat/apps} are installed and started. Both shell
 * commands run in a copy of that folder, and keep what is slow to make beside it, in {@code ..}.
 */
enum Toolchain {
  JVM(
      "mvn -B -q package",
      "\"${JAVA_HOME:+$JAVA_HOME/bin/}java\" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
          + " -cp 'target/classes:target/dependency/*' apps.Main \"$1\"",
      Need.debian("mvn", "maven")),
  PYTHON(
      "python3 -m venv ../venv && ../venv/bin/python -m pip install -q -r requirements.txt",
      "../venv/bin/python \"$1_app.py\"",
      new Need("python3 -c 'import ensurepip'", "Python with venv (Debian: python3-venv)")),
  NODE(
      "npm ci --ignore-scripts --no-audit --no-fund",
      "node \"$1.js\"",
      Need.debian("node", "nodejs"),
      Need.debian("npm", "npm")),
  GO(
      "go vet . && go build -o ../app .",
      "../app \"$1\"",
      new Need("command -v go", "Go 1.25 or later (Debian: golang-go, from backports)")),
  RUST(
      "cargo build -q --locked --target-dir ../target",
      "../target/debug/compat-sqlx",
      Need.debian("cargo", "cargo")),
  PHP(
      "true",
      "php pdo.php",
      new Need("php -m | grep -q pdo_pgsql", "PHP with pdo_pgsql (Debian: php-cli php-pgsql)")),
  RUBY(
      "true",
      "ruby app.rb",
      new Need(
          "ruby -e 'gem \"activerecord\"; gem \"pg\"'",
          "Ruby with activerecord and pg (Debian: ruby-activerecord ruby-pg)")),
  POSTGREST(
      "true",
      "python3 app.py",
      new Need("command -v postgrest", "postgrest on PATH (not in Debian; see postgrest.org)"),
      Need.debian("python3", "python3"),
      Need.debian("psql", "postgresql-client"));

  final String install;
  final String start;

  @SuppressWarnings("ImmutableEnumChecker") // List.of makes it immutable.
  private final List<Need> needs;

  Toolchain(String install, String start, Need... needs) {
    this.install = install;
    this.start = start;
    this.needs = List.of(needs);
  }

  static Path apps() {
    return Checkout.root().resolve("compat/apps");
  }

  String folder() {
    return name().toLowerCase(Locale.ROOT);
  }

  List<String> missing() {
    return needs.stream().filter(need -> !need.isMet()).map(Need::advice).toList();
  }

  private record Need(String probe, String advice) {
    static Need debian(String program, String debianPackage) {
      return new Need("command -v " + program, program + " (Debian: " + debianPackage + ")");
    }

    boolean isMet() {
      try {
        Command.run(List.of("sh", "-c", probe));
        return true;
      } catch (IllegalStateException failed) {
        return false;
      }
    }
  }
}
