"""Deploys topology.yaml, sends it a few orders, and asks what goes with a basket."""

import json
from pathlib import Path

import drpc

ORDERS = {
    "order-1": ["tea", "milk", "scones"],
    "order-2": ["tea", "scones", "jam"],
    "order-3": ["coffee", "milk"],
}


def main() -> None:
    admin = drpc.Admin()
    admin.deploy(Path(__file__).with_name("topology.yaml"))
    for number, items in ORDERS.items():
        # With an id, an order that is sent again within a day is not counted again.
        admin.push("shop.orders", [{"items": items}], push_id=number)

    with drpc.Client() as client:
        for item, score in client.execute("suggest", json.dumps({"basket": ["tea"]}), returns=drpc.Rows):
            print(item, score)


if __name__ == "__main__":
    main()
