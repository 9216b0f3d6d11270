// What the fleet's live feed has said so far. It holds only the rows in the window that was asked for.

/** @import { Alert, Chart, Destination, FleetFrame, FleetSession, Listing, Totals } from "./frames.js" */

export class FleetModel {
  /** @type {Map<string, FleetSession>} */
  sessions = new Map();
  /** @type {Map<string, Alert>} */
  alerts = new Map();
  /** @type {Listing | undefined} Undefined until the first snapshot. */
  listing;
  /** @type {Totals | undefined} */
  totals;
  /** @type {Chart | undefined} */
  chart;
  /** @type {Destination[]} */
  destinations = [];
  firing = 0;

  /** @param {FleetFrame} frame */
  apply(frame) {
    if (frame.type !== "snapshot" && frame.type !== "update") return;
    this.sessions = merged(this.sessions, frame.sessions, frame.listing?.ids);
    this.alerts = merged(this.alerts, frame.alerts, frame.alert_listing?.ids);
    this.listing = frame.listing ?? this.listing;
    this.totals = frame.totals ?? this.totals;
    this.chart = frame.chart ?? this.chart;
    this.destinations = frame.destinations ?? this.destinations;
    this.firing = frame.alert_listing?.firing ?? this.firing;
  }

  /** @param {number} index In the whole list. */
  sessionAt(index) {
    return this.listing && this.sessions.get(this.listing.ids[index - this.listing.start]);
  }
}

/**
 * A new map if anything has changed.
 * @template {{id: string}} Row
 * @param {Map<string, Row>} known
 * @param {Row[]} [changed]
 * @param {string[]} [ids] The rows to keep.
 */
function merged(known, changed, ids) {
  if (!changed && !ids) return known;
  const rows = new Map(known);
  for (const row of changed ?? []) rows.set(row.id, row);
  const kept = new Set(ids ?? rows.keys());
  return new Map([...rows].filter(([id]) => kept.has(id)));
}
