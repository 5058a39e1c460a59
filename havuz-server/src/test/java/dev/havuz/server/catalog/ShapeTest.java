package dev.havuz.server.catalog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** A scan is shared by all texts of one shape, so it must hold for them all. */
class ShapeTest {
  /** A question mark stands for a literal. */
  private static final List<String> TEMPLATES =
      List.of(
          "SELECT v FROM t WHERE id IN (?, ?, ?, ?) /* ? */",
          "SELECT set_config(?, ?, false), current_setting(?::text, true)",
          "SELECT \"set_config\" /* c */ (?, ?, true), NEXTVAL(?), setval(?, ?)",
          "SELECT set_config(?, ?, ?, ?)",
          "SET LOCAL app.tenant = ?",
          "SET TIME ZONE ?; RESET ALL",
          "DO ?",
          "PREPARE s AS SELECT ?",
          "PREPARE TRANSACTION ?",
          "CREATE DATABASE d TEMPLATE ?",
          "LOAD ?");

  private static final List<String> LITERALS =
      List.of("1", "2.5", "'a.b'", "'role'", "$$SET a.c = 1$$", "E'a\\x2ed'", "'a.'\n'e'");

  private static Shape shape(String sql) {
    return new Shape(sql.getBytes(ISO_8859_1), true);
  }

  private static List<Object> contents(Scan scan) {
    Footprint footprint = scan.footprint();
    return List.of(
        Arrays.stream(Effect.values()).filter(footprint::has).toList(),
        List.of(footprint.set(), footprint.setLocally(), footprint.reset(), footprint.read()),
        List.of(scan.names, scan.commands(), scan.resets(), scan.boundSettings(), scan.databases()),
        List.of(scan.form(), scan.endsTransaction(), scan.deallocates(), scan.isWhole()));
  }

  @Test
  void aRememberedScanEqualsAFreshOne() {
    Catalog catalog = new Catalog();
    Random random = new Random(1);
    for (int i = 0; i < 5000; i++) {
      StringBuilder text = new StringBuilder(TEMPLATES.get(i % TEMPLATES.size()));
      for (int at = text.indexOf("?"); at >= 0; at = text.indexOf("?")) {
        text.replace(at, at + 1, LITERALS.get(random.nextInt(LITERALS.size())));
      }
      String sql = text.toString();
      assertThat(contents(catalog.scan(sql.getBytes(ISO_8859_1), true)))
          .as(sql)
          .isEqualTo(contents(ScannerTest.scan(sql)));
    }
  }

  @Test
  void aValueThatAQuotedColumnIsComparedWithDoesNotCount() {
    assertThat(shape("SELECT FROM t WHERE \"name\" = 'a'"))
        .isEqualTo(shape("SELECT FROM t WHERE \"name\" = 'b'"));
  }

  @Test
  void valuesCommentsAndTheLengthOfAListDoNotCount() {
    assertThat(shape("SELECT 'a' WHERE id IN (1, 2, 3, 4) -- one"))
        .isEqualTo(shape("SELECT  'b' WHERE id IN (5, 6, 7, 8, 9, 10)"))
        .isNotEqualTo(shape("SELECT 'a' WHERE id IN (1, 2, 3, f)"));
  }
}
