package apps;

import static apps.Support.expect;
import static apps.Support.sql;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.LockModeType;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.Version;
import org.hibernate.cfg.Configuration;
import org.hibernate.cfg.JdbcSettings;

/** Hibernate, with a connection for each tenant. */
final class HibernateApp {
  private HibernateApp() {}

  @Entity(name = "Author")
  @Table(name = "authors")
  static class Author {
    @Id int id;
    String name;
    String country;

    @OneToMany(mappedBy = "author")
    List<Book> books;
  }

  @Entity(name = "Book")
  @Table(name = "books")
  static class Book {
    @Id int id;
    String title;
    int price;

    @ManyToOne(fetch = FetchType.LAZY)
    Author author;
  }

  @Entity(name = "Note")
  @Table(name = "notes")
  static class Note {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    Long id;

    String body;
  }

  static void run() throws Exception {
    System.out.println("version: " + Version.getVersionString());
    try (HikariDataSource pool = Support.pool(Support.SHARED, Support.WORKERS)) {
      Configuration configuration =
          new Configuration().addAnnotatedClasses(Author.class, Book.class, Note.class);
      configuration.getProperties().put(JdbcSettings.JAKARTA_NON_JTA_DATASOURCE, pool);
      try (SessionFactory factory = configuration.buildSessionFactory()) {
        factory.getSchemaManager().validate();
        Support.together(
            Support.WORKERS,
            n -> {
              try (Connection db = pool.getConnection();
                  Session session = factory.withOptions().connection(db).openSession()) {
                work(db, session, n);
              }
            });
      }
    }
  }

  private static void work(Connection db, Session session, int n) throws SQLException {
    sql(db, "SET ROLE clerk_" + n);
    sql(db, "SET search_path = shop_" + n + ", public");
    sql(db, "SET app.tenant = 'hibernate-" + n + "'");
    for (int round = 0; round < Support.ROUNDS; round++) {
      Note note = new Note();
      note.body = "note " + round;
      session.inTransaction(transaction -> session.persist(note));
      session.clear();
      String who =
          session
              .createNativeQuery("SELECT who FROM whoami WHERE body = ?1", String.class)
              .setParameter(1, note.body)
              .getSingleResult();
      expect("identity", who, "clerk_%s shop_%s hibernate-%s".formatted(n, n, n));

      session.beginTransaction();
      session.remove(session.find(Note.class, note.id, LockModeType.PESSIMISTIC_WRITE));
      session.flush();
      session.getTransaction().rollback();
      session.clear();
      expect("notes", list(session, "select count(*) from Note"), List.of(round + 1L));
      read(session, round);
    }
  }

  private static void read(Session session, int round) {
    expect("by key", session.find(Book.class, round + 1).title, "Book " + (round + 1));
    expect("lazy collection", session.find(Author.class, 3).books.size(), 10);
    expect(
        "join",
        list(session, "select count(*) from Book where author.country = ?1", "TR"),
        List.of(40L));
    expect(
        "aggregate",
        list(
            session,
            "select sum(price) from Book group by author having sum(price) > ?1 order by 1",
            700L),
        List.of(755L, 855L));
    List<Integer> ids = IntStream.rangeClosed(1, round + 1).boxed().toList();
    expect("IN", list(session, "select id from Book where id in ?1 order by id", ids), ids);
    expect(
        "not exists",
        list(session, "select name from Author a where not exists (from Book where author = a)"),
        List.of("Author 10"));
    List<Book> page =
        session
            .createSelectionQuery("from Book b join fetch b.author order by b.id", Book.class)
            .setFirstResult(2 * round)
            .setMaxResults(2)
            .list();
    expect("page", page.stream().map(b -> b.id).toList(), List.of(2 * round + 1, 2 * round + 2));
  }

  private static List<Object> list(Session session, String hql, Object... parameters) {
    var query = session.createSelectionQuery(hql, Object.class);
    for (int i = 0; i < parameters.length; i++) {
      query.setParameter(i + 1, parameters[i]);
    }
    return query.list();
  }
}
