// A body for each kind of action. The type checker refuses a kind that has none.

import { code } from "./kinds/code.js";
import { edit } from "./kinds/edit.js";
import { plan } from "./kinds/plan.js";
import { question } from "./kinds/question.js";
import { read } from "./kinds/read.js";
import { terminal } from "./kinds/terminal.js";
import { todo } from "./kinds/todo.js";
import { web } from "./kinds/web.js";
import { callAndResult } from "./parts.js";

/** @import { ActionBody } from "./types.js" */

/** @type {Record<ActionBody["form"], (body: ActionBody) => import("../lib/dom.js").Child>} */
const BODIES = {
  automation: callAndResult,
  code,
  edit,
  handbook: callAndResult,
  knowledge: callAndResult,
  plan,
  question,
  read,
  search: callAndResult,
  skill: callAndResult,
  subtask: callAndResult,
  terminal,
  todo,
  tool: callAndResult,
  web,
  workflow: callAndResult,
};

/** @param {ActionBody} body */
export const bodyOf = (body) => BODIES[body.form](body);
