"""The log as a Kafka topic. A position is the offset of the next record.

Faust shares the partitions out among the workers and fetches them (faust_feed.py). Where to read
is Redis's to say, so reader.py checks each offset that Faust hands over against Redis's cursor.
"""
