from django.db import models


class Ticket(models.Model):
    title = models.TextField(unique=True)


class Author(models.Model):
    name = models.TextField()
    country = models.TextField()

    class Meta:
        managed = False
        db_table = "authors"


class Book(models.Model):
    author = models.ForeignKey(Author, models.DO_NOTHING)
    title = models.TextField()
    price = models.IntegerField()

    class Meta:
        managed = False
        db_table = "books"


class Note(models.Model):
    body = models.TextField()

    class Meta:
        managed = False
        db_table = "notes"
