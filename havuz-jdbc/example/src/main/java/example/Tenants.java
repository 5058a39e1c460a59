package example;

import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;

/** Two requests share a connection. The first sets a tenant, and forgets to clear it. */
@SpringBootApplication
public class Tenants {
  public static void main(String[] arguments) {
    SpringApplication.run(Tenants.class, arguments).close();
  }

  @Bean
  CommandLineRunner requests(JdbcTemplate sql) {
    return arguments -> {
      sql.execute("SET app.tenant = 'acme'");
      String tenant = sql.queryForObject("SHOW app.tenant", String.class);
      System.out.printf("On %s, the next request's tenant is '%s'%n", sql.getDataSource(), tenant);
    };
  }
}
