import sqlalchemy
from sqlalchemy import ForeignKey, create_engine, func, inspect, select, text
from sqlalchemy.orm import (
    DeclarativeBase,
    Mapped,
    Session,
    joinedload,
    mapped_column,
    relationship,
    selectinload,
)

from support import ROUNDS, expect, together


class Base(DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True)


class Author(Base):
    __tablename__ = "authors"
    name: Mapped[str]
    country: Mapped[str]
    books: Mapped[list["Book"]] = relationship(back_populates="author")


class Book(Base):
    __tablename__ = "books"
    title: Mapped[str]
    price: Mapped[int]
    author_id: Mapped[int] = mapped_column(ForeignKey("authors.id"))
    author: Mapped[Author] = relationship(back_populates="books")


class Note(Base):
    __tablename__ = "notes"
    body: Mapped[str]


def read(session, i):
    def rows(query):
        return session.scalars(query).all()

    expect("by key", session.get(Book, i + 1).title, f"Book {i + 1}")
    turkish = select(func.count(Book.id)).join(Book.author).where(Author.country == "TR")
    expect("join", rows(turkish), [40])
    total = func.sum(Book.price)
    best = select(total).group_by(Book.author_id).having(total > 700).order_by(total)
    expect("aggregate", rows(best), [755, 855])
    ids = list(range(1, i + 2))
    expect("IN", rows(select(Book.id).where(Book.id.in_(ids)).order_by(Book.id)), ids)
    page = select(Book).options(joinedload(Book.author)).order_by(Book.id).offset(2 * i).limit(2)
    expect("page", [book.id for book in rows(page)], [2 * i + 1, 2 * i + 2])
    expect("not exists", rows(select(Author.name).where(~Author.books.any())), ["Author 10"])
    third = select(Author).options(selectinload(Author.books)).where(Author.name.ilike("%r 3"))
    expect("eager load", [len(author.books) for author in rows(third)], [10])


def work(n):
    with engine.connect() as db, Session(db) as session:
        session.execute(text(f"SET ROLE clerk_{n}; SET search_path = shop_{n}, public"))
        session.execute(select(func.set_config("app.tenant", f"sqlalchemy-{n}", False)))
        session.commit()
        for i in range(ROUNDS):
            session.add(Note(body=f"note {i}"))
            savepoint = session.begin_nested()
            session.query(Note).delete()
            savepoint.rollback()
            session.commit()
            who = session.scalar(text("SELECT who FROM whoami WHERE body = :b"), {"b": f"note {i}"})
            expect("identity", who, f"clerk_{n} shop_{n} sqlalchemy-{n}")
            read(session, i)
            session.commit()
        streamed = session.scalars(select(Note).execution_options(yield_per=5))
        expect("server-side cursor", len(list(streamed)), ROUNDS)


def pool_reset():
    """The pool rolls back, which undoes a SET as well."""
    single = create_engine(URL, pool_size=1, pool_pre_ping=True)
    with single.connect() as db:
        db.execute(text("SET app.tenant = 'undone'"))
    with single.connect() as db:
        expect("state after reset", db.scalar(text("TABLE session_state")), "compat public")


URL = "postgresql+psycopg://"
print("version:", sqlalchemy.__version__, flush=True)
engine = create_engine(URL)
columns = [column["name"] for column in inspect(engine).get_columns("authors")]
expect("reflection", columns, ["id", "name", "country"])
together(work)
pool_reset()
print("done")
