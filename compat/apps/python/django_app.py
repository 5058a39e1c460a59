import os

import django
from django.core.management import call_command
from django.db import connections, transaction
from django.db.models import Exists, OuterRef, Sum

from support import OWN, ROUNDS, expect, together

os.environ["DJANGO_SETTINGS_MODULE"] = "shop.settings"
django.setup()

from shop.models import Author, Book, Note, Ticket  # noqa: E402 - Models need the set-up.


def value(alias, sql, *parameters):
    with connections[alias].cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchone()[0]


def read(i):
    authors, books = Author.objects.using("shared"), Book.objects.using("shared")
    expect("by key", books.get(pk=i + 1).title, f"Book {i + 1}")
    expect("join", books.filter(author__country="TR").count(), 40)
    best = authors.annotate(total=Sum("book__price")).filter(total__gt=700).order_by("total")
    expect("aggregate", [author.total for author in best], [755, 855])
    ids = list(range(1, i + 2))
    expect("IN", sorted(books.in_bulk(ids)), ids)
    page = books.select_related("author").order_by("id")[2 * i : 2 * i + 2]
    expect("page", [book.id for book in page], [2 * i + 1, 2 * i + 2])
    idle = authors.filter(~Exists(books.filter(author=OuterRef("pk"))))
    expect("not exists", idle.get().name, "Author 10")
    expect("exists", books.filter(title__icontains="book 9").exists(), True)
    expect("prefetch", len(authors.prefetch_related("book_set").get(pk=3).book_set.all()), 10)


def work(n):
    notes = Note.objects.using("shared")
    with connections["shared"].cursor() as cursor:
        cursor.execute(f"SET ROLE clerk_{n}; SET search_path = shop_{n}, public")
        cursor.execute("SET app.tenant = %s", [f"django-{n}"])
    for i in range(ROUNDS):
        with transaction.atomic("shared"):
            notes.create(body=f"note {i}")
            with transaction.atomic("shared"):
                notes.all().delete()
                transaction.set_rollback(True, "shared")
        who = value("shared", "SELECT who FROM whoami WHERE body = %s", f"note {i}")
        expect("identity", who, f"clerk_{n} shop_{n} django-{n}")
        read(i)
    # Outside a transaction this is a cursor WITH HOLD.
    expect("iterator", len(list(notes.iterator(chunk_size=5))), ROUNDS)
    connections.close_all()


print("version:", django.__version__, flush=True)
call_command("migrate", verbosity=0)
expect("first ticket", Ticket.objects.create(title="one").id, 1)
together(work)

# The runner creates a database, migrates it, and drops it. It exits if a test fails.
call_command("test", "shop", interactive=False)
left = value("shared", "SELECT count(*) FROM pg_database WHERE datname = %s", f"test_{OWN}")
expect("test databases left", left, 0)
print("done")
