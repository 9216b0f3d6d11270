// What the usage route gives.

export type Grouping = "day" | "project" | "model" | "agent";

export interface Group {
  name: string | null;
  usage: { input: number; cached: number; output: number };
  cost: { usd: number | null; unpriced: string[] };
  turns: number;
  failing: number;
  unchecked: number;
}

export interface Command {
  name: string;
  runs: number;
  failures: number;
  seconds: number;
  longest: number;
}

export interface Report {
  groups: Group[];
  total: Group;
  failing_commands: Command[];
  slowest_commands: Command[];
  incomplete?: string;
}
