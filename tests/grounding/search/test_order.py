import pytest

from grounding.query import Query
from grounding.search.order import Order


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("she sits, then he leaves", Order("she sits", "he leaves", True)),
        ("first she sits and then he leaves", Order("she sits", "he leaves", True)),
        ("she sits right before he leaves", Order("she sits", "he leaves", True)),
        ("she sits AFTER he leaves", Order("she sits", "he leaves", False)),
        ("After he leaves, she sits", Order("she sits", "he leaves", False)),
        ("a walk in the afternoon to strengthen the legs", None),
        ("the morning after", None),
        ("a smiling astronaut after her space flight", None),
    ],
)
def test_parts_of_a_query(text, order):
    assert Order.parse(Query(text)) == order
