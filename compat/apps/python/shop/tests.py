from django.db import IntegrityError, transaction
from django.test import TestCase, TransactionTestCase

from shop.models import Ticket


class RolledBack(TestCase):
    def test_savepoint(self):
        Ticket.objects.create(title="one")
        with self.assertRaises(IntegrityError), transaction.atomic():
            Ticket.objects.create(title="one")
        self.assertEqual(Ticket.objects.count(), 1)


class Flushed(TransactionTestCase):
    def test_bulk_create(self):
        Ticket.objects.bulk_create(Ticket(title=str(i)) for i in range(50))
        self.assertEqual(len(list(Ticket.objects.iterator(chunk_size=7))), 50)
