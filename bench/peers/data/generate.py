"""Writes one synthetic input to stdout.

Only Random.random() is drawn from, because its sequence is the same in every Python release.
"""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

START = datetime(2024, 11, 5, 6, tzinfo=UTC)
STATES = (
    "AL AK AZ AR CA CO CT DE FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO "
    "MT NE NV NH NJ NM NY NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY"
).split()
CANDIDATES = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Maple", "Rowan", "Willow"]

draw = Random(1).random


def below(limit: int) -> int:
    return int(draw() * limit)


def votes() -> Iterator[str]:
    """5,000,000 valid votes, 100 a second, uniform over states and candidates."""
    yield "voter_id,state,candidate,cast_at\n"
    for second in range(50_000):
        cast_at = (START + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%SZ")
        for voter in range(second * 100 + 1, second * 100 + 101):
            yield f"{voter},{STATES[below(50)]},{CANDIDATES[below(8)]},{cast_at}\n"


def key(index: int) -> str:
    """8 to 40 hex digits; an odd multiplier keeps the first eight unique to the index."""
    head = index * 0x9E3779B1 % 2**32
    tail = f"{below(2**32):08x}" * 4
    return f"{head:08x}{tail[: below(33)]}"


def keys() -> Iterator[str]:
    """10,000,000 uniform draws from a pool sized so that about 2,000,000 keys turn up."""
    pool = [key(index) + "\n" for index in range(2_014_000)]
    for _ in range(10_000_000):
        yield pool[below(len(pool))]


def bids() -> Iterator[str]:
    """3,000,000 bids in time order, ten to the millisecond, over 10,000 auctions."""
    start = int(START.timestamp()) * 1000
    for index in range(3_000_000):
        auction, price, ts = below(10_000), 1 + below(100_000), start + index // 10
        yield f'{{"auction":{auction},"price":{price},"ts":{ts}}}\n'


def word(first: str, letters: int, length: int) -> str:
    """`length` characters, drawn from the `letters` code points that start at `first`."""
    return "".join(chr(ord(first) + below(letters)) for _ in range(length))


def prose(vocabulary: list[str], count: int) -> Iterator[str]:
    """`count` words with a space after each. As in a real language, a word's frequency falls as 1 / its rank."""
    for _ in range(count):
        yield vocabulary[skewed(len(vocabulary))] + " "


def cyrillic() -> Iterator[str]:
    """About 4 MB of words of 1 to 12 two-byte letters."""
    return prose([word("\u0430", 32, 1 + below(12)) for _ in range(60_000)], 300_000)


def cjk() -> Iterator[str]:
    """About 4 MB of words of 1 to 4 three-byte characters."""
    return prose([word("\u4e00", 5000, 1 + below(4)) for _ in range(60_000)], 500_000)


def long_keys() -> Iterator[str]:
    """About 4 MB of URLs of 60 to 160 bytes, which share their first 44."""
    site = "https://shop.example.com/catalogue/products/"
    return prose([site + word("a", 26, 16 + below(101)) for _ in range(20_000)], 40_000)


def distinct_keys() -> Iterator[str]:
    """About 4 MB of keys that each occur once."""
    for index in range(170_000):
        yield key(index) + " "


def skewed(limit: int) -> int:
    """A number's frequency falls as 1 / its rank."""
    return int(limit ** draw()) - 1


def order_rows() -> Iterator[tuple[int, str, str, str, int, float]]:
    """2,000,000 orders in 5,000 shops, of items that are skewed. One note in five has a comma and quotes."""
    items = [word("a", 26, 4 + below(20)) for _ in range(200_000)]
    notes = ["gift wrap", "leave at the door", "größere Tüte", "call first", 'ring twice, ask for "Bo"']
    for number in range(2_000_000):
        item, note = items[skewed(len(items))], notes[below(len(notes))]
        yield number, f"shop-{below(5000)}", item, note, 1 + below(10_000), (1 + below(40_000)) / 1000


ORDER_FIELDS = ("id", "shop", "item", "note", "cents", "weight")


def orders() -> Iterator[str]:
    yield ",".join(ORDER_FIELDS) + "\n"
    for number, shop, item, note, cents, weight in order_rows():
        cell = '"' + note.replace('"', '""') + '"' if "," in note else note
        yield f"{number},{shop},{item},{cell},{cents},{weight}\n"


def order_events() -> Iterator[str]:
    for row in order_rows():
        yield json.dumps(dict(zip(ORDER_FIELDS, row, strict=True)), ensure_ascii=False) + "\n"


def shops() -> Iterator[str]:
    yield "shop,town\n"
    for number in range(5000):
        yield f"shop-{number},{word('a', 26, 5 + below(10))}\n"


def web_log() -> Iterator[str]:
    """2,000,000 lines as nginx writes them."""
    paths = [f"/{word('a', 26, 3 + below(6))}/{word('a', 26, 3 + below(12))}" for _ in range(5000)]
    for _ in range(2_000_000):
        request = f"{'GET' if below(10) else 'POST'} {paths[skewed(len(paths))]}?page={below(50)} HTTP/1.1"
        caller = f"10.0.{below(256)}.{below(256)} - - [05/Nov/2024:06:{below(60):02}:{below(60):02} +0000]"
        yield f'{caller} "{request}" {200 if below(20) else 404} {below(50_000)} "-" "curl/8.5.0"\n'


INPUTS = {
    "orders": orders,
    "order-events": order_events,
    "shops": shops,
    "web-log": web_log,
    "votes": votes,
    "keys": keys,
    "bids": bids,
    "cyrillic": cyrillic,
    "cjk": cjk,
    "long-keys": long_keys,
    "distinct-keys": distinct_keys,
}

if __name__ == "__main__":
    with open(sys.stdout.fileno(), "w", encoding="utf-8", buffering=1 << 20, closefd=False) as out:
        out.writelines(INPUTS[sys.argv[1]]())
