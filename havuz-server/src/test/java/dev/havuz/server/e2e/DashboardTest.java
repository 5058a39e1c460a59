package dev.havuz.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Browser;
import dev.havuz.server.e2e.harness.Polling;
import dev.havuz.server.e2e.harness.ReplicaSet;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The dashboard in a real browser, on 200 pools and a primary with two replicas. */
class DashboardTest {
  private static final int TENANTS = 199;
  private static final String MARKUP = "<img src=x onerror=alert(1)></td><h1>big";
  private static final String POOLS = ".pools figcaption b";

  private final List<AutoCloseable> opened = new ArrayList<>();

  @AfterEach
  void closeAll() throws Exception {
    Collections.reverse(opened);
    for (AutoCloseable resource : opened) {
      resource.close();
    }
  }

  @Test
  void itStaysUsableAndShowsTextAsText() throws IOException {
    Browser browser = keep(new Browser());
    ReplicaSet servers = keep(new ReplicaSet(2, "CREATE TABLE t (v text)"));
    TestHavuz havuz = keep(servers.havuz("routing=split"));
    havuz
        .databaseLine("*", "host=127.0.0.1 user=app dbname=postgres port=" + servers.port(0))
        .setting("max_client_conn", 2 * TENANTS)
        .setting("max_server_connections", 12)
        .setting("leak_detection_threshold", "0.1")
        .setting("stats_period", 1)
        .setting("http_listen", "127.0.0.1:0")
        .setting("stats_users", "watcher")
        .password("watcher", "word")
        .start();
    for (int i = 1; i < TENANTS; i++) {
      keep(havuz.client().database("tenant" + i).connect());
    }
    keep(havuz.client().connect()).query("SELECT pg_advisory_lock(1)").orThrow();
    WireClient idler =
        keep(havuz.client().database(MARKUP).parameter("application_name", MARKUP).connect());
    idler.query("BEGIN; SELECT 'secret' AS \"" + MARKUP + "\"").orThrow();

    browser.open("http://watcher:word@127.0.0.1:" + havuz.httpPort() + "/");
    await().until(() -> browser.texts("#leaks td.id").size() == 2);
    await().until(() -> Collections.frequency(browser.texts("#hosts td.role"), "replica") == 2);

    assertThat(browser.texts("#hosts td.port"))
        .containsExactlyInAnyOrder(servers.port(0), servers.port(1), servers.port(2));
    assertThat(browser.texts("#pins td.pin_reason")).containsExactly("advisory lock");
    assertThat(browser.texts("#leaks td"))
        .contains(MARKUP, "BEGIN; SELECT ? AS \"" + MARKUP + "\"");
    assertThat(browser.texts("img, main h1")).isEmpty();
    assertThat(browser.texts("body").get(0)).doesNotContain("secret", "NaN", "undefined");
    fitsEachScreen(browser);
    findsEachPool(browser);
  }

  private static void fitsEachScreen(Browser browser) throws IOException {
    for (int width : List.of(360, 1280)) {
      List<String> backgrounds = new ArrayList<>();
      for (String scheme : List.of("light", "dark")) {
        browser.emulate(width, 3000, scheme);
        assertThat(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))
            .isEqualTo("true");
        backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"));
        browser.photograph(width + "-" + scheme);
      }
      assertThat(backgrounds).doesNotHaveDuplicates();
    }
  }

  private static void findsEachPool(Browser browser) {
    assertThat(browser.texts(POOLS)).hasSize(12).contains(MARKUP + " / app");
    browser.type("#more", Keys.ENTER);
    await().until(() -> browser.texts(POOLS).size() == TENANTS + 1);
    browser.type("#filter", "TENANT177");
    await().until(() -> browser.texts(POOLS).equals(List.of("tenant177 / app")));
  }

  /** Each look is a request to the browser, which takes more than its share of a busy machine. */
  private static ConditionFactory await() {
    return Polling.await().pollInterval(Duration.ofMillis(100)).atMost(Duration.ofMinutes(1));
  }

  private <T extends AutoCloseable> T keep(T resource) {
    opened.add(resource);
    return resource;
  }
}
