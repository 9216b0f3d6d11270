// What live_ui/followspot_ui/render/ sends.

import type { ActionRow, Basis, Kind } from "../lib/rows.js";

export type Span = string | [text: string, style: string];

export interface Cell {
  spans: Span[];
  number?: number;
  old_number?: number;
  sign?: "-" | "+" | "@";
}

export type Row = (Cell | null)[];

export interface Gap {
  start: number;
  stop: number;
  unchanged?: boolean;
}

export interface Opening {
  length: number;
  digits: number;
  items: (Row | Gap)[];
}

export type Prose = (string | { tag: string; children?: Prose; href?: string; start?: number; style?: string })[];

export interface Body {
  /** Where it came from, and where more of its sheets can be had. */
  source: URL;
  sheets: Record<string, Opening>;
  prose?: Prose;
}

export interface Diff {
  path: string;
  basis: Basis;
  added: number;
  removed: number;
  partial: boolean;
  approximate: boolean;
  moved_from: string | null;
  deleted: boolean;
}

export interface Question {
  text: string;
  options: { label: string; description: string | null; chosen: boolean }[];
  answer: string | null;
}

/** Of the facts after `relayout`, each kind has only its own. */
export interface ActionBody extends Body {
  row: ActionRow;
  form: Kind;
  /** The result says nothing but the error, which the frame shows. */
  only_error: boolean;
  /** The session's folder. */
  cwd?: string | null;
  /** To be called when the person has chosen another layout for diffs. */
  relayout: () => void;
  folder: string | null;
  path: string;
  lines?: { first: number; last: number };
  diffs: Diff[];
  questions: Question[];
  todos: { text: string; status: string }[];
}

export interface FileBody extends Body {
  history: ActionRow[];
  earlier: number;
  net: { added: number; removed: number } | null;
}
