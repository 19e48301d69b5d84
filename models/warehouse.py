"""Three days in a warehouse: orders are picked from stock, ride a conveyor to packing, and are driven to their door.

The stock is reordered when it runs low, and a delivery takes about three hours. When packing falls behind, the belt
fills and stops the pickers. Vehicles come back empty from the doors. Do late orders come from running out of stock, or
from having too few vehicles?

The figures are made up.
"""

import simkit as sk

SCENARIOS = {"Reorder earlier": {"reorder_at": 550}, "A fourth vehicle": {"vehicles": 4}}
REPORT = {"every": "3h", "by": "door", "within": "30min"}

DRIVES = {("Packing", "North door"): 1.2, ("Packing", "South door"): 2.2, ("North door", "South door"): 2}


def build(vehicles: int = 3, reorder_at: int = 420, packers: int = 2) -> sk.Model:
    """Stock is counted in cartons, and lengths in metres. Times are in minutes."""
    cartons = sk.Stock("Cartons", 900, reorder_at=reorder_at, quantity=700, lead_time=sk.Triangular("2h", "3h", "5h"))
    fleet = sk.Resource("Vehicles", capacity=vehicles, home="Packing", travel=DRIVES)

    order = {"cartons": sk.Choice({1: 4, 3: 4, 6: 2}), "door": sk.Choice({"North door": 0.6, "South door": 0.4})}
    orders = sk.Arrivals("Orders", rate=40, per="1h", attributes=order)
    pickers = sk.Process(
        "Pickers",
        time=sk.By("cartons", {count: sk.Gamma(mean=2 + count / 2, sd=1) for count in (1, 3, 6)}),
        capacity=3,
        consumes={cartons: sk.Attribute("cartons")},
    )
    belt = sk.Conveyor("Belt", length=24, speed=12, spacing=3)
    packing = sk.Process("Packers", time=sk.Lognormal(mean=2.2, sd=0.8), capacity=packers)
    drive = sk.Transport(
        "Drive to door", needs=fleet, origin="Packing", destination=sk.Attribute("door"), load="15s", unload="15s"
    )

    model = sk.Model("Warehouse", duration="76h", warmup="4h")
    model.connect(orders, sk.Queue("Open orders"), pickers, belt, packing)
    model.connect(packing, sk.Queue("Packed", capacity=6), drive, sk.Exit("Dispatched"))
    return model
