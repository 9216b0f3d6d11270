"""What an intake needs of a log, with nobody to fold it."""

from followspot.log.base import Backlog
from followspot.log.records import unpack


class MemoryLog:
    def __init__(self):
        self.records = []

    @property
    def events(self):
        return [event for record in self.records for event in record.events]

    async def append(self, records):
        self.records += [unpack(packed.payload) for packed in records]

    async def backlog(self):
        return Backlog(len(self.records))
