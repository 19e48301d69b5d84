"""One file a component: its description, which a modeller writes. `simkit.running` has the class that runs it."""

from simkit.components.arrivals import Arrivals as Arrivals
from simkit.components.assign import Assign as Assign
from simkit.components.bag import Bag as Bag
from simkit.components.base import Component as Component
from simkit.components.batch import Batch as Batch
from simkit.components.batch import Unbatch as Unbatch
from simkit.components.conveyor import Conveyor as Conveyor
from simkit.components.entry import Entry as Entry
from simkit.components.exit import Exit as Exit
from simkit.components.fork import Fork as Fork
from simkit.components.fork import Join as Join
from simkit.components.initial import Initial as Initial
from simkit.components.path import Path as Path
from simkit.components.process import Process as Process
from simkit.components.queue import Queue as Queue
from simkit.components.resource import Resource as Resource
from simkit.components.seize import Release as Release
from simkit.components.seize import Seize as Seize
from simkit.components.stock import Stock as Stock
from simkit.components.transport import Transport as Transport
from simkit.components.work import Changeover as Changeover
from simkit.components.work import Failures as Failures
from simkit.components.work import Step as Step
