"""How a column of answers is read, for each kind of answer that a table can be told to hold."""

from turkseq.tables.classes import single_labels
from turkseq.tables.numbers import ratings
from turkseq.tables.tags import tag_sets

# From a table, a column and what joins values: each row's index into the different answers, or -1, and those.
READERS = {"choice": single_labels, "rating": ratings, "tags": tag_sets}
