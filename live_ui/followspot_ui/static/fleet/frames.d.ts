// What the fleet's routes give. docs/api.md describes it.

import type { ActionRow, CheckRun, SessionRow, SessionState, Verdict } from "../lib/rows.js";

export type Group = "attention" | "running" | "rest" | "new";
export type Facets = Record<"agent" | "project" | "label", string[]>;
export type Totals = Record<
  "sessions" | "attention" | SessionState | Exclude<Verdict, "none"> | "actions" | "red",
  number
>;

export interface FleetSession extends SessionRow {
  match?: ActionRow;
}

export interface RedAction extends ActionRow {
  session_id: string;
}

export interface Listing {
  start: number;
  ids: string[];
  groups: Partial<Record<Group, number>>;
  depths: Record<string, number>;
  folded: Record<string, number>;
  held: boolean;
}

export interface Chart {
  start: number;
  step: number;
  actions: number[];
  red: number[];
}

export interface Alert {
  id: string;
  rule: "verdict" | "red_exit" | "ended_red" | "failure_loop" | "stuck" | "tool_error" | "risky" | "cost";
  state: "firing" | "resolved";
  session_id: string;
  action_id: string | null;
  command: string | null;
  exit_code: number | null;
  time: number;
  count: number;
  last_words: string | null;
  expired: boolean;
  agent: string | null;
  title: string | null;
  cwd: string | null;
  acknowledged: boolean;
  muted: boolean;
  failures: Record<string, string>;
  hidden: boolean;
  evidence: string | null;
  standing: CheckRun[];
  still_red: { id: string }[];
  claim: string | null;
}

export interface Destination {
  name: string;
  waiting: number;
  dropped: number;
  error: string | null;
}

export interface FleetFrame {
  type: string;
  sessions?: FleetSession[];
  listing?: Listing;
  totals?: Totals;
  chart?: Chart;
  alerts?: Alert[];
  alert_listing?: { ids: string[]; firing: number };
  destinations?: Destination[];
}
