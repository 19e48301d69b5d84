// Whether a box is open, and if not, what the run recorded that closes it.

const OPEN = { open: true, text: "Open", reason: "" };

const closed = (reason, brief = "") => ({ open: false, text: `Closed: ${reason}`, reason, brief });

const listPlaces = (part) => part.places.map(([use, count]) => `${formatCount(count)} ${USES[use]}`).join(", ");

// Null for a part that is always open.
function gateOf(part, replay, time) {
  const destination = part.destination === null ? null : replay.parts[part.destination];
  const limited = part.capacity !== null && !destination;
  const own = (limited && noPlace(part)) || noUnits(part, replay) || noSupplies(part);
  if (own) return own;
  const next = destination && (part.next ?? destination); // a Seize on the way may be what is closed
  const ahead = next && gateOf(next, replay, time);
  if (ahead && !ahead.open) {
    const at = ahead.at ?? next.name;
    return { ...ahead, at, brief: "", text: `Closed ahead, at ${at}: ${ahead.reason}` };
  }
  return (
    keptWaiting(part, replay, time) || (ahead || limited || part.needs.length || part.supplies.length ? OPEN : null)
  );
}

function noPlace(part) {
  if (part.capacity === 0) return closed("off shift", "off shift");
  const { places } = part;
  if (places.reduce((sum, [, count]) => sum + count, 0) < part.capacity) return null;
  const only = places.length === 1 && places[0][0];
  if (only === WORKING || part.role === "wait") return closed("full");
  return only ? closed(USES[only], only.replace("_", " ")) : closed(listPlaces(part));
}

function noUnits(part, replay) {
  for (const [index, units] of part.needs) {
    const { name, capacity, held } = replay.resources[index];
    if (capacity === 0) return closed(`${name} off shift`, "off shift");
    if (capacity !== null && held + units > capacity)
      return closed(`needs ${units} ${name}, ${held} of ${capacity} in use`);
  }
  return null;
}

function noSupplies(part) {
  const empty = part.supplies.find((supply) => !(supply.level ?? supply.count));
  return empty && closed(`no ${empty.name}`, "no parts");
}

// What an entity needs can depend on the entity. The run tells of that by leaving somebody ready in the part before.
function keptWaiting(part, replay, time) {
  const feeder = part.feeders.find(({ uses }) => uses.blocked);
  if (!feeder || !(replay.events[replay.cursor]?.time > time)) return null;
  if (part.belt) return closed("no room at the start of the belt");
  const wanted = [...part.also_uses.map((at) => replay.resources[at]), ...part.supplies].map(({ name }) => name);
  return wanted.length ? closed(`the next in ${feeder.name} waits for ${wanted.join(" or ")}`) : null;
}
