// What the Ask routes send. See followspot/ask/answers.py.

export interface Citation {
  number: number;
  session_id: string | null;
  action_id: string | null;
  quotations: string[];
  verified: boolean;
  label: string;
}

export interface Step {
  type: "step";
  tool: string;
  arguments: object;
  result: string | null;
  error: string | null;
}

export interface Answer {
  type: "answer";
  id: string;
  time: number;
  question: string;
  scope: Record<string, string[]>;
  model: string;
  text: string;
  citations: Citation[];
  steps: Step[];
  usage: { input: number; cached: number; output: number };
  cost: { usd: number | null; unpriced: string[] } | null;
  error: string | null;
}

export type Line = Step | Answer | { type: "text"; text: string };

export interface Setup {
  model: string;
  host: string;
  instructions: string;
  may_ask: boolean;
  limits: { daily_usd: number; daily_tokens: number };
  spend: { usd: number; tokens: number };
}
